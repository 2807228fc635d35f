import type { Repo } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { pick } from "remeda";
import { api } from "../lib/api.ts";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Choice } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Nothing } from "../ui/states.tsx";
import { Findings, useProposal } from "./findings.tsx";
import {
  differingFields,
  fieldText,
  keepingOptions,
  PROPOSED_LABELS,
  type Proposable,
  type ProposedField,
} from "./proposed.ts";

interface ProposalDialogProps {
  repo: Repo;
  onSaved(repo: Repo, fields: ProposedField[]): void;
  onClose(): void;
}

function Version({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="ml-6.5 gap-2 sm:flex">
      <p className="w-16 shrink-0 py-1.5 text-muted text-xs leading-5">{label}</p>
      <pre className="verbatim min-w-0 flex-1 rounded-lg bg-sunken px-3 py-1.5">
        <Exact text={text} />
      </pre>
    </div>
  );
}

function Differences({
  repo,
  proposal,
  onSaved,
  onClose,
}: ProposalDialogProps & { proposal: Proposable }): ReactNode {
  const save = useMutation({
    async mutationFn(fields: ProposedField[]): Promise<void> {
      if (fields.length > 0) onSaved(await api.updateRepo(repo.id, pick(proposal, fields)), fields);
      onClose();
    },
  });
  const fields = differingFields(repo, proposal);
  if (fields.length === 0) return <Nothing>The files suggest nothing beyond what is saved.</Nothing>;
  return (
    <Form
      request={save}
      onSubmit={(values) => save.mutate(fields.filter((field) => values.checked(field)))}
      actions={<Button onClick={onClose}>Cancel</Button>}
      confirm="Save what is ticked"
    >
      {fields.map((field) => {
        const saved = fieldText(repo, field);
        return (
          <div key={field} className="space-y-1.5">
            <Choice
              name={field}
              label={PROPOSED_LABELS[field]}
              hint={saved && "Tick it to replace what is saved."}
              defaultChecked={saved === ""}
            />
            {saved && <Version label="Saved" text={saved} />}
            <Version label="Proposed" text={fieldText(proposal, field)} />
          </div>
        );
      })}
    </Form>
  );
}

export function ProposalDialog(props: ProposalDialogProps): ReactNode {
  const query = useProposal(props.repo.id);
  return (
    <Dialog
      title="Proposed from the repo's files"
      lead="Only what you tick is saved."
      onClose={props.onClose}
    >
      <div className="space-y-4">
        <Findings query={query} />
        {query.data && <Differences {...props} proposal={keepingOptions(props.repo, query.data)} />}
      </div>
    </Dialog>
  );
}
