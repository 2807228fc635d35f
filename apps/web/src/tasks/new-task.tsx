"use client";

import { Eye, MoonStar } from "lucide-react";
import type { ReactNode } from "react";
import { useCanWrite, useIsAdmin, useMe, useModels, useRepos } from "../lib/queries.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { TaskForm } from "./task-form.tsx";

export function NewTask(): ReactNode {
  const modelQuery = useModels();
  const repoQuery = useRepos();
  const isAdmin = useIsAdmin();
  const canWrite = useCanWrite();
  const teamIds = useMe().data?.teams.flatMap(({ id, role }) => (role === "viewer" ? [] : id));
  const repos = repoQuery.data?.filter(({ teamId }) => isAdmin || teamIds?.includes(teamId));
  if (!canWrite)
    return (
      <Page narrow title="New task">
        <Empty icon={Eye} title="Only a member of a team can start a task">
          Ask an admin to make you one.
        </Empty>
      </Page>
    );
  const setUp = isAdmin && (
    <ButtonLink href="/start" variant="primary">
      Set up Nightjar
    </ButtonLink>
  );
  return (
    <Page narrow title="New task" lead="The agent works in a sandbox, and its result comes back as a branch.">
      <Loaded query={modelQuery}>
        {(models) => (
          <Loaded query={{ ...repoQuery, data: repos }}>
            {(repos) =>
              repos.length === 0 || models.length === 0 ? (
                <Empty icon={MoonStar} title="A task needs a model and a repo" action={setUp}>
                  An admin adds them once, for the whole team.
                </Empty>
              ) : (
                <div className="card p-4 sm:p-6">
                  <TaskForm repos={repos} />
                </div>
              )
            }
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
