import type { Repo } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { useRepoAccess } from "../lib/queries.ts";
import { AccessTest } from "./access-test.tsx";
import { RepoForm } from "./repo-form.tsx";

/** Between registering and the proposal: a repo that cannot be read is corrected on the spot. */
export function MendAccess({ repo }: { repo: Repo }): ReactNode {
  const { isPending } = useRepoAccess(repo.id);
  return (
    <div className="space-y-5">
      <AccessTest repo={repo} />
      {!isPending && <RepoForm key={repo.url} repo={repo} />}
    </div>
  );
}
