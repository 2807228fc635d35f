import type { Repo } from "@nightjar/protocol";

export type NamedRepo = Pick<Repo, "id" | "name" | "url">;

function plain(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<!\/)\/+$/, "")
    .replace(/\.git$/, "");
}

/** By name or id, or else by URL or the end of one, such as `team/shop`. */
export function reposCalled(name: string, repos: NamedRepo[]): NamedRepo[] {
  const wanted = plain(name);
  const named = repos.filter((repo) => repo.id === name || plain(repo.name) === wanted);
  if (named.length > 0) return named;
  return repos.filter(({ url }) => ["/", ":"].some((before) => `/${plain(url)}`.endsWith(before + wanted)));
}
