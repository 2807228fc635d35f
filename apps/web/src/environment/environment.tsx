import type { Repo } from "@nightjar/protocol";
import { useQueryClient } from "@tanstack/react-query";
import { ScanSearch } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isDeepEqual, pick } from "remeda";
import { toast } from "sonner";
import { useIsAdmin } from "../lib/queries.ts";
import { RepoRehearsal } from "../rehearsal/repo-rehearsal.tsx";
import { Button } from "../ui/button.tsx";
import { Section } from "../ui/section.tsx";
import { draftOf } from "./draft.ts";
import { EnvironmentForm } from "./environment-form.tsx";
import { ProposalDialog } from "./proposal-dialog.tsx";
import type { ProposedField } from "./proposed.ts";

export function Environment({ repo }: { repo: Repo }): ReactNode {
  const isAdmin = useIsAdmin();
  const queryClient = useQueryClient();
  const [shown, setShown] = useState(repo);
  const [draft, setDraft] = useState(() => draftOf(repo));
  const [proposing, setProposing] = useState(false);
  function onSaved(saved: Repo, isRehearsing: boolean): void {
    setShown(saved);
    setDraft(draftOf(saved));
    if (!isRehearsing) toast("Saved");
  }
  /** Unsaved edits of the other fields stay. */
  function onTaken(saved: Repo, fields: ProposedField[]): void {
    setShown({ ...shown, ...pick(saved, fields) });
    setDraft({ ...draft, ...pick(draftOf(saved), fields) });
    void queryClient.invalidateQueries({ queryKey: ["repos"] });
    toast("Saved");
  }
  const hasUnsaved = !isDeepEqual(draft, draftOf(shown));
  const propose = isAdmin && (
    <Button icon={ScanSearch} onClick={() => setProposing(true)}>
      Propose from files
    </Button>
  );
  return (
    <>
      <RepoRehearsal repoId={repo.id} hasUnsaved={hasUnsaved} />
      <Section
        title="Environment"
        lead="What a sandbox needs to install, build and test this repo."
        action={propose}
      >
        <fieldset disabled={!isAdmin} className="min-w-0">
          <EnvironmentForm repo={shown} verb="Save" value={draft} onChange={setDraft} onSaved={onSaved} />
        </fieldset>
        {hasUnsaved && (
          <p
            role="status"
            className="pointer-events-none fixed inset-x-0 bottom-0 z-10 border-warn/30 border-t bg-warn-soft px-4 pt-2 pb-[max(0.5rem,env(safe-area-inset-bottom))] text-center text-warn"
          >
            Your changes under Environment are not saved. Its own “Save” does that.
          </p>
        )}
        {proposing && <ProposalDialog repo={repo} onSaved={onTaken} onClose={() => setProposing(false)} />}
      </Section>
    </>
  );
}
