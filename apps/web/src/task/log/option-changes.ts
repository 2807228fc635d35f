import type { TaskOptions } from "@nightjar/protocol";
import { formatUsd, plural } from "../../lib/format.ts";
import { modeLabel } from "../../tasks/modes.ts";

function inWords({ mode, model, limits, approvalTimeoutMinutes }: TaskOptions): string[] {
  return [
    `the mode to ${modeLabel(mode)}`,
    `the model to ${model}`,
    `the step limit to ${limits.maxSteps}`,
    `the time limit to ${plural(limits.maxMinutes, "minute")}`,
    `the spend limit to ${limits.maxUsd === null ? "none" : formatUsd(limits.maxUsd)}`,
    `the approval deadline to ${plural(approvalTimeoutMinutes, "minute")}`,
  ];
}

export function optionChanges(before: TaskOptions, after: TaskOptions): string[] {
  const unchanged = inWords(before);
  return inWords(after).filter((words) => !unchanged.includes(words));
}
