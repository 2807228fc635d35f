"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { ConfirmProposal } from "../environment/confirm-proposal.tsx";
import { useOnward } from "../lib/hooks.ts";
import { useRepo, useRepoAccess } from "../lib/queries.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { MendAccess } from "./mend-access.tsx";
import { RepoForm } from "./repo-form.tsx";

function Registered({ repoId }: { repoId: string }): ReactNode {
  const onward = useOnward();
  const query = useRepo(repoId);
  const isReadable = useRepoAccess(repoId).data?.ok;
  const title = query.data ? `Set up ${query.data.name}` : "Set up the repo";
  return (
    <Page
      narrow
      title={title}
      lead="It is registered. What its files suggest is saved only once you confirm it."
    >
      <Loaded query={query}>
        {(repo) => (
          <div className="card p-4 sm:p-6">
            {isReadable ? (
              <ConfirmProposal repo={repo} onDone={() => onward.replace(`/repos/${repoId}`)} />
            ) : (
              <MendAccess repo={repo} />
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

export function NewRepo(): ReactNode {
  const onward = useOnward();
  const repoId = useSearchParams().get("repo");
  if (repoId) return <Registered repoId={repoId} />;
  return (
    <Page
      narrow
      title="Register a repo"
      lead="Nightjar then reads its files, and proposes how to install and test it."
    >
      <div className="card p-4 sm:p-6">
        <RepoForm onSaved={({ id }) => onward.replace(`/new-repo?repo=${id}`)} />
      </div>
    </Page>
  );
}
