import { CircleCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { plural } from "../lib/format.ts";
import { StatusBadge } from "../tasks/status.tsx";
import { Badge } from "../ui/notice.tsx";
import { type LatestRehearsal, useIsOutdated } from "./queries.ts";

/** A green "Finished" would pass a rehearsal with problems off as a good one. */
export function OutcomeBadge({ task, report }: LatestRehearsal): ReactNode {
  const isOutdated = useIsOutdated({ task, report });
  if (task.status !== "finished" || !report) return <StatusBadge task={task} />;
  if (isOutdated) return <Badge>Outdated</Badge>;
  const { length } = report.problems;
  const Icon = length > 0 ? TriangleAlert : CircleCheck;
  return (
    <Badge tone={length > 0 ? "warn" : "good"}>
      <Icon className="size-3" />
      {length > 0 ? plural(length, "problem") : "Passed"}
    </Badge>
  );
}
