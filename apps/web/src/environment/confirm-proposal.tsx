import type { Proposal, Repo } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { pick } from "remeda";
import { Button } from "../ui/button.tsx";
import { draftOf } from "./draft.ts";
import { EnvironmentForm } from "./environment-form.tsx";
import { Findings, useProposal } from "./findings.tsx";
import { newFields } from "./proposed.ts";

interface ConfirmProps {
  repo: Repo;
  /** Not called when a rehearsal follows, which has a page of its own. */
  onDone(): void;
}

function ProposalForm({ repo, proposal, onDone }: ConfirmProps & { proposal?: Proposal }): ReactNode {
  const [shown, setShown] = useState(repo);
  const [draft, setDraft] = useState(() =>
    draftOf({ ...repo, ...(proposal && pick(proposal, newFields(repo, proposal))) }),
  );
  return (
    <EnvironmentForm
      repo={shown}
      verb="Confirm"
      value={draft}
      onChange={setDraft}
      onSaved={(saved, isRehearsing) => (isRehearsing ? setShown(saved) : onDone())}
    />
  );
}

/** The step after registering. A repo that cannot be read gets the same form, empty. */
export function ConfirmProposal({ repo, onDone }: ConfirmProps): ReactNode {
  const query = useProposal(repo.id);
  return (
    <div className="space-y-4">
      <Findings query={query} />
      {query.isPending ? (
        <Button onClick={onDone}>Skip this</Button>
      ) : (
        <ProposalForm repo={repo} proposal={query.data} onDone={onDone} />
      )}
    </div>
  );
}
