import { GitError, peekCommit } from "@nightjar/workspace";
import { ProblemError } from "../../../problem.ts";

/** A remote that cannot be read is the caller's to mend. */
export const lookAt: typeof peekCommit = (remote, options, use) =>
  peekCommit(remote, options, use).catch((error: unknown) => {
    throw error instanceof GitError ? new ProblemError(422, error.messageWithDetail) : error;
  });
