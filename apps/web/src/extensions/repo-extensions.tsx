import type { Repo } from "@nightjar/protocol";
import type { ReactNode } from "react";

export function RepoExtensions(_props: { repo: Repo }): ReactNode {
  return null;
}
