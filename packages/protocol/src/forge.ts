import { PullRequest } from "./tasks.ts";

export const FORGE_EVENTS = {
  /** The task's pull request was opened, or has changed. */
  "pullRequest.saved": PullRequest,
} as const;
