import type { BestOf, Task } from "@nightjar/protocol";
import { Columns3 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "../ui/link.tsx";
import { DeliverButton } from "./deliver-button.tsx";
import { useBestOf } from "./queries.ts";

function choiceInWords({ decided, chosenTaskId }: BestOf, taskId: string): string {
  if (!decided) return "";
  return chosenTaskId === taskId ? ", chosen" : ", not chosen";
}

/** Ties an attempt's page to its set. */
export function AttemptBar({ task, bestOfId }: { task: Task; bestOfId: string }): ReactNode {
  const bestOf = useBestOf(bestOfId).query.data;
  const attempt = bestOf?.attempts.find((each) => each.task.id === task.id);
  return (
    <nav
      aria-label="Attempts"
      className="flex min-h-11 shrink-0 items-center gap-2.5 bg-surface px-4 py-1 text-[0.8125rem] max-lg:border-t sm:px-6 lg:border-b"
    >
      <Columns3 className="mx-1 size-4 shrink-0 text-muted" />
      <p className="flex flex-1 flex-wrap gap-x-3">
        <span className="font-medium">
          {bestOf && attempt
            ? `Attempt ${attempt.number} of ${bestOf.attempts.length}${choiceInWords(bestOf, task.id)}`
            : "An attempt"}
        </span>
        <Link href={`/best-of/${bestOfId}`} className="link">
          Compare the attempts
        </Link>
      </p>
      {bestOf && attempt && <DeliverButton bestOf={bestOf} attempt={attempt} />}
    </nav>
  );
}
