import { FORGE_WORDS, ForgeType, INPUT_LIMITS, type RepoForge } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Button } from "../ui/button.tsx";
import { Input, Radios, Select, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";
import { FORGE_ADVICE } from "./forge-advice.ts";
import { forgeChanges } from "./forge-request.ts";

const AUTHS = {
  gitToken: { label: "The git token", hint: "The repo's own credential" },
  token: { label: "Another token", hint: "Such as a bot account's" },
  githubApp: { label: "GitHub App", hint: "Pushes too, if the repo has no credential" },
};
const TRIGGERS = {
  off: { label: "Off", hint: "Only open pull requests" },
  webhook: { label: "Webhook", hint: "The forge can reach this server" },
  polling: { label: "Polling", hint: "It cannot, so ask it every minute" },
};

function AppFields({ saved }: { saved: RepoForge["auth"] }): ReactNode {
  const app = saved.type === "githubApp" ? saved : undefined;
  return (
    <>
      <FieldRow>
        <Input code required name="auth.appId" label="App ID" defaultValue={app?.appId} />
        <Input
          type="number"
          min={1}
          name="auth.installationId"
          label="Installation ID"
          hint="Looked up if blank."
          defaultValue={app?.installationId}
        />
      </FieldRow>
      <TextArea
        code
        name="auth.privateKey"
        label="App's private key"
        required={!app}
        hint={
          app
            ? "Leave it blank to keep the saved key and IDs."
            : "The text of its .pem file. Stored encrypted."
        }
      />
    </>
  );
}

function AuthFields({ type, saved }: { type: ForgeType; saved: RepoForge["auth"] }): ReactNode {
  const [chosen, setChosen] = useState(saved.type);
  const offered: (typeof chosen)[] = [
    "gitToken",
    "token",
    ...(type === "github" ? ["githubApp" as const] : []),
  ];
  const auth = offered.includes(chosen) ? chosen : "token";
  return (
    <>
      <div className="space-y-1.5">
        <Radios
          legend="Sign in with"
          name="authType"
          options={AUTHS}
          values={offered}
          value={auth}
          onChange={setChosen}
        />
        <p className="text-muted text-xs">{FORGE_ADVICE[type].tokenNeeds}</p>
      </div>
      {auth === "token" && (
        <Input
          code
          name="auth.token"
          label="Forge token"
          type="password"
          autoComplete="new-password"
          required={saved.type !== "token"}
          hint={saved.type === "token" ? "Leave it blank to keep the saved token." : "Stored encrypted."}
        />
      )}
      {auth === "githubApp" && <AppFields saved={saved} />}
    </>
  );
}

function TriggerFields({ saved }: { saved: RepoForge }): ReactNode {
  const [triggers, setTriggers] = useState(saved.triggers);
  return (
    <>
      <Radios
        legend="Start and continue tasks from the forge"
        name="triggers"
        options={TRIGGERS}
        value={triggers}
        onChange={setTriggers}
      />
      {triggers !== "off" && (
        <div className="grid gap-4 sm:grid-cols-3">
          <Input
            required
            name="label"
            label="Label"
            hint="On an issue, it starts a task."
            defaultValue={saved.label}
          />
          <Input
            required
            name="mention"
            label="Mention"
            hint="Starts a task, or continues one."
            defaultValue={`@${saved.mention}`}
          />
          <Input
            required
            type="number"
            min={0}
            max={INPUT_LIMITS.followUps}
            name="maxFollowUps"
            label="Follow-ups for a task"
            hint="From reviews, mentions and failed CI."
            defaultValue={saved.maxFollowUps}
          />
        </div>
      )}
    </>
  );
}

interface ForgeFormProps {
  repoId: string;
  saved: RepoForge;
  onSaved(forge: RepoForge): void;
}

export function ForgeForm({ repoId, saved, onSaved }: ForgeFormProps): ReactNode {
  const [type, setType] = useState(saved.type);
  const save = useMutation({
    mutationFn: (values: FormValues) => api.updateForge(repoId, forgeChanges(values, saved)),
    onSuccess: onSaved,
  });
  const impliedUrl = type === saved.type && !saved.apiUrl ? saved.location?.apiUrl : undefined;
  const saveButton = (
    <Button type="submit" variant="primary" busy={save.isPending}>
      Save forge
    </Button>
  );
  return (
    <Form request={save} onSubmit={save.mutate} actions={(type || saved.type) && saveButton}>
      <FieldRow>
        <Select
          name="type"
          label="Forge"
          value={type ?? ""}
          onChange={({ target }) => setType(ForgeType.safeParse(target.value).data ?? null)}
        >
          <option value="">None: only push branches</option>
          {ForgeType.options.map((each) => (
            <option key={each} value={each}>
              {each === "gitea" ? "Gitea or Forgejo" : FORGE_WORDS[each]}
            </option>
          ))}
        </Select>
        {type && (
          <Input
            code
            name="apiUrl"
            label="API address"
            hint="Worked out from the repo's own if blank."
            placeholder={impliedUrl}
            defaultValue={saved.apiUrl ?? ""}
          />
        )}
      </FieldRow>
      {type && <AuthFields type={type} saved={saved.auth} />}
      {type && <TriggerFields saved={saved} />}
    </Form>
  );
}
