import type { TaskOptions, TaskProgress } from "@nightjar/protocol";
import { isDeepEqual } from "remeda";
import { formatUsd, plural } from "../../lib/format.ts";
import { modeLabel } from "../../tasks/modes.ts";

type Options = TaskOptions & Partial<Pick<TaskProgress, "baseBranch">>;

function inWords({
  mode,
  model,
  limits,
  approvalTimeoutMinutes,
  baseBranch,
  priority = "normal",
}: Options): string[] {
  return [
    `the mode to ${modeLabel(mode)}`,
    `the model to ${model}`,
    `the priority to ${priority}`,
    `the step limit to ${limits.maxSteps}`,
    `the time limit to ${plural(limits.maxMinutes, "minute")}`,
    `the spend limit to ${limits.maxUsd === null ? "none" : formatUsd(limits.maxUsd)}`,
    `the approval deadline to ${plural(approvalTimeoutMinutes, "minute")}`,
    `the base branch to ${baseBranch ?? "the repo's default"}`,
  ];
}

export function optionChanges(before: Options, after: Options): string[] {
  const unchanged = inWords(before);
  const now = { ...before, ...after };
  const changes = inWords(now).filter((words) => !unchanged.includes(words));
  return isDeepEqual(before.settings ?? {}, now.settings ?? {}) ? changes : [...changes, "the task's rules"];
}
