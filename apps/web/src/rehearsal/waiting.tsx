import type { ReactNode } from "react";
import { ButtonLink } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useWaitingRehearsals } from "./queries.ts";

/** No list of tasks shows them. */
export function WaitingRehearsals(): ReactNode {
  return useWaitingRehearsals().map(({ id, repoName }) => (
    <Notice
      key={id}
      tone="warn"
      title={`The rehearsal of ${repoName} is waiting`}
      actions={<ButtonLink href={`/tasks/${id}`}>Open it</ButtonLink>}
    />
  ));
}
