"use client";

import { MoonStar } from "lucide-react";
import type { ReactNode } from "react";
import { useIsAdmin, useModels, useRepos } from "../lib/queries.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { TaskForm } from "./task-form.tsx";

export function NewTask(): ReactNode {
  const modelQuery = useModels();
  const repoQuery = useRepos();
  const setUp = useIsAdmin() && (
    <ButtonLink href="/start" variant="primary">
      Set up Nightjar
    </ButtonLink>
  );
  return (
    <Page narrow title="New task" lead="The agent works in a sandbox, and its result comes back as a branch.">
      <Loaded query={modelQuery}>
        {(models) => (
          <Loaded query={repoQuery}>
            {(repos) =>
              repos.length === 0 || models.length === 0 ? (
                <Empty icon={MoonStar} title="A task needs a model and a repo" action={setUp}>
                  An admin adds them once, for the whole team.
                </Empty>
              ) : (
                <div className="card p-4 sm:p-6">
                  <TaskForm repos={repos} models={models} />
                </div>
              )
            }
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
