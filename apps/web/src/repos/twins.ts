import type { Repo } from "@nightjar/protocol";

type Named = Pick<Repo, "id" | "name" | "url">;

function withoutSuffix(url: string): string {
  return url.trim().replace(/(\/?\.git)?\/*$/, "");
}

export function reposAt<Known extends Named>(url: string, repos: Known[]): Known[] {
  return repos.filter((repo) => withoutSuffix(repo.url) === withoutSuffix(url));
}

/** The name, and as much more as tells the repo from the others. Copies are numbered from the oldest. */
export function repoLabel(repo: Named, repos: Named[]): string {
  const namesakes = repos.filter(({ name }) => name === repo.name);
  const copies = reposAt(repo.url, namesakes);
  const number = copies.length > 1 ? ` #${copies.filter(({ id }) => id <= repo.id).length}` : "";
  return `${repo.name}${number}${copies.length < namesakes.length ? ` (${repo.url})` : ""}`;
}
