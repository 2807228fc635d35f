import type { SavedModel, ServerPolicyReply, UpdatePolicyRequest } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isDeepEqual } from "remeda";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { ModelOptions } from "../tasks/option-fields.tsx";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Choice, Select } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Section } from "../ui/section.tsx";
import { SettingsFields, saveSettings } from "./settings-fields.tsx";

interface PolicyFormProps {
  policy: ServerPolicyReply;
  models: SavedModel[];
}

export function PolicyForm({ policy, models }: PolicyFormProps): ReactNode {
  const isAdmin = useIsAdmin();
  const queryClient = useQueryClient();
  /** The rules' fields start afresh after each save. */
  const [saves, setSaves] = useState(0);
  /** Only these are sent, so that a page left open cannot undo another admin's choice. */
  const [chosen, setChosen] = useState<UpdatePolicyRequest>({});
  const [restoring, setRestoring] = useState(false);
  const { allowBypass, allowTerminal, classifierModel } = { ...policy, ...chosen };

  async function update(request: UpdatePolicyRequest): Promise<void> {
    await api.updatePolicy(request);
    await queryClient.invalidateQueries({ queryKey: ["policy"] });
    setSaves((count) => count + 1);
    toast("Saved");
  }
  const save = useMutation({
    mutationFn: (values: FormValues) =>
      saveSettings(
        values,
        async () => (await api.getPolicy()).settings,
        (settings) => update({ ...chosen, settings }),
      ),
    onSuccess: () => setChosen({}),
  });
  const actions = isAdmin && (
    <>
      <Button
        icon={RotateCcw}
        className="mr-auto"
        disabled={isDeepEqual(policy.settings, policy.defaults)}
        onClick={() => setRestoring(true)}
      >
        Restore defaults
      </Button>
      <Button type="submit" variant="primary" busy={save.isPending}>
        Save changes
      </Button>
    </>
  );
  return (
    <Section
      title="Server rules"
      lead={`Deny beats ask, and ask beats allow.${isAdmin ? "" : " Only an admin can change these."}`}
    >
      <fieldset disabled={!isAdmin} className="min-w-0">
        <Form request={save} onSubmit={save.mutate} actions={actions}>
          <SettingsFields key={saves} layer="server" saved={policy.settings} />
          <div className="space-y-4 border-t pt-4">
            <Choice
              label="Let tasks use the Bypass permissions mode"
              hint="It changes protected paths without asking. Deny rules, ask rules, the host lists and the sandbox still hold."
              checked={allowBypass}
              onChange={({ target }) => setChosen({ ...chosen, allowBypass: target.checked })}
            />
            <Choice
              label="Let members take a task's sandbox over in a terminal"
              hint="The host lists, hidden files and the sandbox still hold. Rules on single commands do not. Each terminal is audited."
              checked={allowTerminal}
              onChange={({ target }) => setChosen({ ...chosen, allowTerminal: target.checked })}
            />
            <Select
              name="classifierModel"
              label="Classifier model"
              hint="In Auto mode it judges what a person would have been asked, and hands over on doubt."
              value={classifierModel ?? ""}
              onChange={({ target }) => setChosen({ ...chosen, classifierModel: target.value || null })}
            >
              <option value="">The task's own model</option>
              <ModelOptions models={models} current={policy.classifierModel ?? undefined} />
            </Select>
          </div>
        </Form>
      </fieldset>
      {restoring && (
        <DeleteDialog
          title="Restore the default rules?"
          lead="The server's rules, hosts and other settings are replaced with those that Nightjar comes with. The two switches, the classifier model and each repo's settings stay."
          labels={{ keep: "Keep mine", confirm: "Restore" }}
          onDelete={() => update({ settings: null }).then(save.reset)}
          onClose={() => setRestoring(false)}
        />
      )}
    </Section>
  );
}
