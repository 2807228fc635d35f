import type { Following, TaskFollower } from "@nightjar/sdk";
import { api } from "../../lib/api.ts";

/** A page that has not claimed it by then, as when there is no such task, follows the task anew. */
const CLAIM_WITHIN_MS = 10_000;

let headStart: { taskId: string; claim(follower: TaskFollower): Following } | undefined;

/** On a task's address, has the service send the log while the browser is still starting the page. */
export function startEarly(pathname: string): void {
  const taskId = /^\/tasks\/([\w-]+)$/.exec(pathname)?.[1];
  if (!taskId) return;
  type Call = (follower: TaskFollower) => void;
  const held: Call[] = [];
  let pass = (call: Call): void => void held.push(call);
  const following = api.followTask(taskId, {
    onEvents: (events) => pass((follower) => follower.onEvents(events)),
    onLive: (chunk) => pass((follower) => follower.onLive?.(chunk)),
    onState: (state) => pass((follower) => follower.onState?.(state)),
  });
  const timer = setTimeout(() => {
    headStart = undefined;
    following.close();
  }, CLAIM_WITHIN_MS);
  headStart = {
    taskId,
    claim(follower): Following {
      headStart = undefined;
      clearTimeout(timer);
      pass = (call) => call(follower);
      held.splice(0).forEach(pass);
      return following;
    },
  };
}

export function followTask(taskId: string, follower: TaskFollower): Following {
  return headStart?.taskId === taskId && !follower.after
    ? headStart.claim(follower)
    : api.followTask(taskId, follower);
}
