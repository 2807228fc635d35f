import { type EventData, SUBJECT_WORDS, shortCommand, type TestCounts } from "@nightjar/protocol";
import { ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { capitalize, unique } from "remeda";
import { testsInWords } from "../../lib/format.ts";
import { isOfChange } from "../../proof/summary.ts";
import { Exact } from "../../text/exact.tsx";
import { Output } from "../../text/output.tsx";
import { Badge } from "../../ui/notice.tsx";
import type { EntryOf } from "../log/entries.ts";
import { CommandLine, LiveOutput, RunCard } from "./run-card.tsx";
import { Ending } from "./setup.tsx";

const NAMED_FAILURES = 10;

export function passed({ exitCode, timedOut }: EventData<"check.finished">): boolean {
  return exitCode === 0 && !timedOut;
}

export function CheckFailures({ tests }: { tests?: TestCounts }): ReactNode {
  const named = unique(tests?.failures ?? []).slice(0, NAMED_FAILURES);
  if (!tests || named.length === 0) return null;
  return (
    <ul aria-label="Failed tests" className="wrap-anywhere list-disc pl-4 text-xs leading-5 marker:text-bad">
      {named.map((name) => (
        <li key={name}>
          <Exact text={name} />
        </li>
      ))}
      {tests.failed > named.length && <li className="text-muted">and {tests.failed - named.length} more</li>}
    </ul>
  );
}

function CheckEnding({ result }: { result?: EventData<"check.finished"> }): ReactNode {
  const tone = result && isOfChange(result) ? "bad" : "neutral";
  if (result?.tests?.failed) return <Badge tone={tone}>{result.tests.failed} failed</Badge>;
  return (
    <>
      <Ending result={result} tone={tone} />
      {result && passed(result) && (
        <Badge tone="good">{result.tests ? `${result.tests.passed} passed` : "Passed"}</Badge>
      )}
    </>
  );
}

export function Check({ entry }: { entry: EntryOf<"check"> }): ReactNode {
  const { command, on, attempt = 1, running, result } = entry;
  return (
    <RunCard
      icon={ListChecks}
      name={attempt > 1 ? "Retry" : "Check"}
      subject={shortCommand(command)}
      caption={on && capitalize(SUBJECT_WORDS[on])}
      running={running}
      ending={<CheckEnding result={result} />}
      // A proof's failures are told of by its panel.
      open={running || (on === undefined && result !== undefined && !passed(result))}
    >
      <CommandLine command={command} />
      {running && <LiveOutput slot="check" />}
      {result?.output && <Output tail label="Output" text={result.output} />}
      {result?.tests && <p className="px-3 py-2 text-muted text-xs">{testsInWords(result.tests)}</p>}
    </RunCard>
  );
}
