"use client";

import type { Repo } from "@nightjar/protocol";
import { ChevronRight, FolderGit2, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useIsAdmin, useMe, useRepos } from "../lib/queries.ts";
import { WaitingRehearsals } from "../rehearsal/waiting.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Badge } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { repoLabel, reposAt } from "./twins.ts";

function RepoRow({ repo, repos }: { repo: Repo; repos: Repo[] }): ReactNode {
  const teams = useMe().data?.teams ?? [];
  const team = teams.length > 1 && teams.find(({ id }) => id === repo.teamId);
  return (
    <li>
      <Link href={`/repos/${repo.id}`} className="row-link">
        <FolderGit2 className="size-4 shrink-0 text-muted" />
        <div className="min-w-0 flex-1">
          <p className="truncate font-medium">{repoLabel(repo, reposAt(repo.url, repos))}</p>
          <p className="mt-0.5 truncate font-mono text-muted text-xs">{repo.url}</p>
        </div>
        {team && <span className="max-w-24 truncate text-muted text-xs sm:max-w-48">{team.name}</span>}
        {repo.trusted && <Badge>Trusted</Badge>}
        <ChevronRight className="size-4 shrink-0 text-muted" />
      </Link>
    </li>
  );
}

export function RepoList(): ReactNode {
  const register = useIsAdmin() && (
    <ButtonLink href="/new-repo" icon={Plus}>
      Register repo
    </ButtonLink>
  );
  return (
    <Page title="Repos" lead="Where tasks start from, and where their branches go." actions={register}>
      <WaitingRehearsals />
      <Loaded query={useRepos()}>
        {(repos) =>
          repos.length === 0 ? (
            <Empty icon={FolderGit2} title="No repo yet">
              An admin can register one by its URL, or by its path on the server.
            </Empty>
          ) : (
            <ul className="card divide-y overflow-hidden">
              {repos.map((repo) => (
                <RepoRow key={repo.id} repo={repo} repos={repos} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}
