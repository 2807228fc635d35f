import type { Repo } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { repoLabel } from "./twins.ts";

export function RepoOptions({ repos }: { repos: Pick<Repo, "id" | "name" | "url">[] }): ReactNode {
  return repos.map((repo) => (
    <option key={repo.id} value={repo.id}>
      {repoLabel(repo, repos)}
    </option>
  ));
}
