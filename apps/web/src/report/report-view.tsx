import { MAX_REPORT_TASKS, REPORT_SECTIONS, type Report, SECTION_WORDS } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { plural } from "../lib/format.ts";
import { LookIcon } from "../proof/badges.tsx";
import { Notice } from "../ui/notice.tsx";
import { EntryRow } from "./entry-row.tsx";
import { SECTION_LOOKS } from "./looks.ts";
import { Summary } from "./summary.tsx";
import { TrialMerges } from "./trial-merges.tsx";

export function ReportView({ report }: { report: Report }): ReactNode {
  const { entries, totals, merges } = report;
  const titles = new Map(entries.map(({ task }) => [task.id, task.title]));
  return (
    <div className="space-y-7">
      <Summary report={report} />
      {totals.leftOut > 0 && (
        <Notice tone="warn" title={`${plural(totals.leftOut, "older task")} left out`}>
          A report holds the newest {plural(MAX_REPORT_TASKS, "task")}. The task list and each batch's report
          have the rest.
        </Notice>
      )}
      {merges.length > 0 && <TrialMerges merges={merges} titles={titles} />}
      {REPORT_SECTIONS.filter((section) => totals.sections[section] > 0).map((section) => (
        <section key={section} id={section} aria-label={SECTION_WORDS[section]} className="scroll-mt-4">
          <h2 className="mb-2 flex items-center gap-2 font-semibold text-base *:[svg]:mt-0">
            <LookIcon {...SECTION_LOOKS[section]} />
            {SECTION_WORDS[section]}{" "}
            <span className="font-normal text-muted">{totals.sections[section]}</span>
          </h2>
          <ul className="card divide-y">
            {entries
              .filter((entry) => entry.section === section)
              .map((entry) => (
                <EntryRow key={entry.task.id} entry={entry} merges={merges} titles={titles} />
              ))}
          </ul>
        </section>
      ))}
    </div>
  );
}
