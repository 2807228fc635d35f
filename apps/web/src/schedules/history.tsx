import type { Firing, FiringOutcome, Schedule } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { usePages } from "../lib/pages.ts";
import { Link } from "../ui/link.tsx";
import { Badge, type Tone } from "../ui/notice.tsx";
import { ShowMore } from "../ui/show-more.tsx";
import { Loaded } from "../ui/states.tsx";
import { formatRun } from "./timing-fields.tsx";

const OUTCOMES: Record<FiringOutcome, { label: string; tone: Tone }> = {
  started: { label: "Started", tone: "accent" },
  skipped: { label: "Skipped", tone: "neutral" },
  missed: { label: "Missed", tone: "warn" },
  refused: { label: "Refused", tone: "bad" },
};

function FiringRow({ firing, timeZone }: { firing: Firing; timeZone: string }): ReactNode {
  const { dueAt, outcome, message, batchId } = firing;
  return (
    <li className="flex flex-wrap items-baseline gap-x-3 gap-y-1 py-2">
      <time dateTime={dueAt} className="tabular-nums sm:w-44">
        {formatRun(dueAt, timeZone)}
      </time>
      <span className="w-18">
        <Badge tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].label}</Badge>
      </span>
      <p className="wrap-anywhere min-w-0 flex-1 text-muted max-sm:basis-full">
        {message}{" "}
        {batchId && (
          <Link href={`/batches/${batchId}`} className="link">
            Open the batch
          </Link>
        )}
      </p>
    </li>
  );
}

export function History({ schedule: { id, timeZone, lastFiring } }: { schedule: Schedule }): ReactNode {
  const query = usePages(["schedules", id, lastFiring?.id], (after) =>
    api.batches.listFirings(id, { after, limit: 10 }),
  );
  return (
    <div className="mt-2 space-y-2">
      <Loaded query={query}>
        {(firings) => (
          <ol aria-label="Runs" className="divide-y">
            {firings.map((firing) => (
              <FiringRow key={firing.id} firing={firing} timeZone={timeZone} />
            ))}
          </ol>
        )}
      </Loaded>
      <ShowMore query={query} />
    </div>
  );
}
