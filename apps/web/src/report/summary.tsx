import { REPORT_SECTIONS, type Report, SECTION_WORDS, stopsIn } from "@nightjar/protocol";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { sumBy } from "remeda";
import { formatUsd, plural } from "../lib/format.ts";
import { Link } from "../ui/link.tsx";
import { SECTION_LOOKS } from "./looks.ts";
import { leftOutOf } from "./trial-merges.tsx";

/** These two have a tile only while they hold something. */
const OCCASIONAL = ["running", "settled"];

function headlineOf(report: Report): string[] {
  const { totals, merges, entries } = report;
  const { ready, review, blocked, failed, running, notStarted } = totals.sections;
  const conflicts = sumBy(merges, ({ result }) => result?.conflictCount ?? 0);
  const leftOut = new Set(
    merges.flatMap(({ result }) => (result ? leftOutOf(result) : [])).map(({ taskId }) => taskId),
  );
  const clashing = entries.filter(({ section, task }) => section === "ready" && leftOut.has(task.id)).length;
  const clean = ready - clashing;
  const needy = review + blocked + failed;
  const sentences = [
    clean > 0 && `${clean} ready to merge.`,
    clashing > 0 && `${clashing} ${clean > 0 ? "more" : "ready, but"} in conflict.`,
    needy > 0 && `${needy} ${needy === 1 ? "needs" : "need"} a look.`,
    conflicts > 0 && clashing === 0 && `${plural(conflicts, "conflict")}.`,
    ...stopsIn(report).map(({ by, tasks }) => `The ${by} stopped ${tasks}.`),
  ].filter((sentence) => sentence !== false);
  if (sentences.length > 0) return sentences;
  return [running + notStarted > 0 ? "Nothing for you yet." : "Nothing is left to do."];
}

export function Summary({ report }: { report: Report }): ReactNode {
  const { totals, batches, night } = report;
  const { sections, knownUsd, unpricedTasks } = totals;
  const cost = `${unpricedTasks > 0 ? "at least " : ""}${formatUsd(knownUsd)}`;
  const tiles = REPORT_SECTIONS.filter((section) => sections[section] > 0 || !OCCASIONAL.includes(section));
  return (
    <section aria-label="Summary" className="card overflow-hidden">
      <div className="dusk space-y-4 p-4 sm:p-6">
        <div>
          <p className="flex flex-wrap gap-x-2 font-semibold text-2xl tracking-tight">
            {headlineOf(report).map((sentence) => (
              <span key={sentence}>{sentence} </span>
            ))}
          </p>
          <p className="wrap-anywhere mt-1">
            {plural(totals.tasks, "task")}, which cost {cost}
            {unpricedTasks > 0 && ` (${unpricedTasks} used a model with no price)`}.
            {night && batches.length > 0 && " By batch: "}
            {night &&
              batches.map(({ id, name }, index) => (
                <span key={id}>
                  {index > 0 && ", "}
                  <Link href={`/report?batch=${id}`} className="link">
                    {name}
                  </Link>
                </span>
              ))}
          </p>
        </div>
        <div aria-hidden className="flex h-2 gap-0.5 overflow-hidden rounded-full">
          {REPORT_SECTIONS.filter((section) => sections[section] > 0).map((section) => (
            <span key={section} className={SECTION_LOOKS[section].fill} style={{ flex: sections[section] }} />
          ))}
        </div>
      </div>
      <ul className="grid grid-cols-2 border-t p-1.5 sm:grid-cols-4 sm:px-3.5 lg:auto-cols-auto lg:grid-flow-col lg:grid-cols-none">
        {tiles.map((section) => {
          const Tag = sections[section] > 0 ? "a" : "div";
          return (
            <li key={section}>
              <Tag
                href={Tag === "a" ? `#${section}` : undefined}
                className={clsx(
                  "block rounded-lg px-2.5 py-2",
                  Tag === "a" ? "hover:bg-ink/4" : "text-muted",
                )}
              >
                <span className="block font-semibold text-xl tabular-nums">{sections[section]} </span>
                <span className="flex items-center gap-1.5 whitespace-nowrap text-muted text-xs">
                  <span className={clsx("size-2 shrink-0 rounded-full", SECTION_LOOKS[section].fill)} />
                  {SECTION_WORDS[section]}
                </span>
              </Tag>
            </li>
          );
        })}
      </ul>
    </section>
  );
}
