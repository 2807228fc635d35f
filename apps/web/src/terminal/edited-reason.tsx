import type { Task } from "@nightjar/protocol";
import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useCanWrite } from "../lib/queries.ts";
import { useCommand } from "../task/commands.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";

export function EditedReason({ task, message }: { task: Task; message: string }): ReactNode {
  const retry = useCommand("retryTask");
  const canWrite = useCanWrite(task.teamId);
  const deliver = (
    <Button variant="primary" icon={ShieldCheck} busy={retry.isPending} onClick={() => retry.mutate()}>
      Prove and deliver
    </Button>
  );
  return (
    <Notice tone="warn" title="The task has unproved changes" actions={canWrite && deliver}>
      {message}
      {canWrite && " Deliver all that is under Changes, or send a message to have the agent go on from here."}
    </Notice>
  );
}
