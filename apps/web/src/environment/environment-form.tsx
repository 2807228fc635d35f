import type { Repo } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { useRehearse } from "../rehearsal/queries.ts";
import { Button } from "../ui/button.tsx";
import { Form } from "../ui/form.tsx";
import { changesOf, type Draft, draftOf, withoutBlankChecks } from "./draft.ts";
import { EnvironmentFields } from "./environment-fields.tsx";
import type { Editing } from "./list-fields.tsx";

interface EnvironmentFormProps extends Editing<Draft> {
  /** As it was when the editing began. */
  repo: Repo;
  verb: "Confirm" | "Save";
  onSaved(repo: Repo, isRehearsing: boolean): void;
}

export function EnvironmentForm({ repo, verb, onSaved, ...draft }: EnvironmentFormProps): ReactNode {
  const queryClient = useQueryClient();
  const rehearse = useRehearse(repo.id);
  const save = useMutation({
    async mutationFn(thenRehearse: boolean): Promise<void> {
      // The service names a check by its place in the list.
      draft.onChange(withoutBlankChecks(draft.value));
      const saved = await api.updateRepo(repo.id, changesOf(draft.value, draftOf(repo)));
      onSaved(saved, thenRehearse);
      if (thenRehearse) rehearse.mutate();
      await queryClient.invalidateQueries({ queryKey: ["repos"] });
    },
  });
  const isRehearsing = (save.isPending && save.variables) || rehearse.isPending || rehearse.isSuccess;
  const actions = (
    <>
      <Button type="submit" busy={save.isPending && !isRehearsing} disabled={isRehearsing}>
        {verb}
      </Button>
      <Button type="submit" name="rehearse" variant="primary" icon={Play} busy={isRehearsing}>
        {verb} and rehearse
      </Button>
    </>
  );
  return (
    <Form request={save} onSubmit={(values) => save.mutate(values.checked("rehearse"))} actions={actions}>
      <EnvironmentFields hasLogin={repo.imageLogin !== null} {...draft} />
    </Form>
  );
}
