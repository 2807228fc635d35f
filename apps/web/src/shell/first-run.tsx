"use client";

import { clsx } from "clsx";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ConfirmProposal } from "../environment/confirm-proposal.tsx";
import { isBlank } from "../environment/proposed.ts";
import { useModels, useRepoAccess, useRepos } from "../lib/queries.ts";
import { ModelForm } from "../models/model-form.tsx";
import { MendAccess } from "../repos/mend-access.tsx";
import { RepoForm } from "../repos/repo-form.tsx";
import { TaskForm } from "../tasks/task-form.tsx";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

interface StageProps {
  number: number;
  current: number;
  title: string;
  /** What was chosen, once it has been. */
  result?: string;
  children: ReactNode;
}

function Stage({ number, current, title, result, children }: StageProps): ReactNode {
  const done = number < current;
  const active = number === current;
  const look = done ? "bg-good-soft text-good" : active ? "bg-accent text-on-accent" : "bg-sunken text-muted";
  return (
    <li
      aria-current={active ? "step" : undefined}
      className={clsx("card p-4 sm:px-5", active && "shadow-sm")}
    >
      <div className="flex items-center gap-3">
        <span
          className={clsx("grid size-6 shrink-0 place-items-center rounded-full font-medium text-xs", look)}
        >
          {done ? <Check aria-label="Done" className="size-3.5" /> : number}
        </span>
        <h2 className={clsx("shrink-0 font-medium", number > current && "text-muted")}>{title}</h2>
        {done && <span className="ml-auto truncate text-muted">{result}</span>}
      </div>
      {active && <div className="mt-5">{children}</div>}
    </li>
  );
}

export function FirstRun(): ReactNode {
  const models = useModels();
  const repos = useRepos();
  const model = models.data?.find(({ isDefault }) => isDefault) ?? models.data?.[0];
  const repo = repos.data?.[0];
  const access = useRepoAccess(repo?.id);
  const [isConfirmed, setConfirmed] = useState(false);
  const hasEnvironment = repo !== undefined && !isBlank(repo);
  const current =
    [model, access.data?.ok, isConfirmed || hasEnvironment, false].findIndex((done) => !done) + 1;
  return (
    <Page narrow title="Set up Nightjar" lead="Four things, and your first task is on its way to a branch.">
      <Loaded<unknown> query={models.data ? repos : models}>
        {() => (
          <ol className="space-y-3">
            <Stage number={1} current={current} title="Choose a model" result={model?.name}>
              <ModelForm />
            </Stage>
            <Stage number={2} current={current} title="Register a repo" result={repo?.name}>
              {repo ? <MendAccess repo={repo} /> : <RepoForm />}
            </Stage>
            <Stage
              number={3}
              current={current}
              title="Confirm its environment"
              result={repo?.setup ?? "No setup"}
            >
              {repo && <ConfirmProposal repo={repo} onDone={() => setConfirmed(true)} />}
            </Stage>
            <Stage number={4} current={current} title="Type a task">
              <TaskForm repos={repos.data ?? []} />
            </Stage>
          </ol>
        )}
      </Loaded>
    </Page>
  );
}
