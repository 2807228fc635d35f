import {
  type CheckRun,
  checkLabel,
  type ProvedCheck,
  RESULT_WORDS,
  SUBJECT_WORDS,
  TEST_LIST_WORDS,
  type TestList,
  type TestLists,
} from "@nightjar/protocol";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { capitalize, keys, unique } from "remeda";
import { formatDuration, testsInWords } from "../lib/format.ts";
import { CommandLine } from "../task/entries/run-card.tsx";
import { Exact } from "../text/exact.tsx";
import { Output } from "../text/output.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Badge, TONE_TEXT, type Tone } from "../ui/notice.tsx";
import { Sentence } from "../ui/sentences.tsx";
import { LookIcon, RESULT_LOOKS } from "./badges.tsx";
import { isOfChange, isTroubled } from "./summary.ts";

const OPEN_UP_TO_TESTS = 10;
const SHORT_COMMAND_CHARS = 20;
const ROW = "px-3 py-2 text-[0.8125rem] leading-5 hover:bg-ink/3 focus-visible:-outline-offset-2";
const LIST_TONES: Record<keyof TestLists, Tone> = {
  failing: "bad",
  weakened: "warn",
  missing: "warn",
  flaky: "warn",
  inherited: "neutral",
  fixed: "good",
  reproducing: "good",
};

function Tests({ kind, list: { names, count } }: { kind: keyof TestLists; list: TestList }): ReactNode {
  if (count === 0) return null;
  const summary = (
    <span className="flex-1">
      <span className={clsx("font-medium", TONE_TEXT[LIST_TONES[kind]])}>{TEST_LIST_WORDS[kind]}</span>
      <span className="ml-2 text-muted tabular-nums">{count.toLocaleString("en")}</span>
    </span>
  );
  return (
    <Disclosure summary={summary} summaryClassName={ROW} open={count <= OPEN_UP_TO_TESTS}>
      <ul
        aria-label={TEST_LIST_WORDS[kind]}
        className="wrap-anywhere -mt-1 list-disc pr-3 pb-2 pl-7 text-xs leading-5 marker:text-muted"
      >
        {unique(names).map((name) => (
          <li key={name}>
            <Exact text={name} />
          </li>
        ))}
        {count > names.length && <li className="text-muted">and {count - names.length} more</li>}
      </ul>
    </Disclosure>
  );
}

function endingOf({ outcome, exitCode }: CheckRun): string {
  if (outcome === "timedOut" || outcome === "couldNotRun") return RESULT_WORDS[outcome];
  return exitCode === null ? "Stopped" : `Exit ${exitCode}`;
}

function Run({ run, open }: { run: CheckRun; open: boolean }): ReactNode {
  const { on, attempt, outcome, output, tests, blockedHosts, cached, note } = run;
  const summary = (
    <>
      <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2">
        {capitalize(SUBJECT_WORDS[on])}
        <span className="text-muted text-xs">
          {[
            attempt > 1 && "Retry",
            cached && "Cached",
            tests && testsInWords(tests),
            formatDuration(run.durationMs),
          ]
            .filter(Boolean)
            .join(" · ")}
        </span>
        {blockedHosts.length > 0 && <span className="text-warn text-xs">Network refused</span>}
      </span>
      <Badge tone={outcome === "passed" ? "good" : isOfChange(run) ? "bad" : "neutral"}>
        {endingOf(run)}
      </Badge>
    </>
  );
  return (
    <Disclosure summary={summary} summaryClassName={ROW} open={open}>
      <div className="wrap-anywhere mx-3 mb-3 space-y-2 text-xs">
        {note && (
          <p>
            <Sentence text={note} />
          </p>
        )}
        {blockedHosts.length > 0 && (
          <p>
            The network policy refused it{" "}
            <code>
              <Exact text={blockedHosts.join(", ")} />
            </code>
          </p>
        )}
        {output === "" ? (
          <p className="text-muted">It printed nothing.</p>
        ) : (
          <div className="rounded-lg border bg-surface">
            <Output tail label={`Output ${SUBJECT_WORDS[on]}`} text={output} />
          </div>
        )}
      </div>
    </Disclosure>
  );
}

export function CheckRow({ check }: { check: ProvedCheck }): ReactNode {
  const { command, name, folder, tier, result, detail, exitCodeOnly, tests, runs } = check;
  const Label = name ? "span" : "code";
  const isNamedInFull = checkLabel(check) === command && command.length <= SHORT_COMMAND_CHARS;
  const traits = [folder && `In ${folder}`, tier === "full" && "Full tier", exitCodeOnly && "Exit code only"];
  const telling = isTroubled(check) && runs.find((run) => run.outcome !== "passed" && isOfChange(run));
  const summary = (
    <>
      <LookIcon {...RESULT_LOOKS[result]} />
      <span className="min-w-0 flex-1">
        <span className="flex gap-2">
          {" "}
          <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2">
            <Label className={clsx("max-w-full truncate font-medium", !name && "text-code")}>
              <Exact text={checkLabel(check)} />
            </Label>
            <span className="wrap-anywhere text-muted text-xs">{traits.filter(Boolean).join(" · ")}</span>
          </span>
          <Badge tone={RESULT_LOOKS[result].tone}>{RESULT_WORDS[result]}</Badge>
        </span>
        <span className="wrap-anywhere block text-muted text-xs">
          <Sentence text={detail} />
        </span>
      </span>
    </>
  );
  return (
    <Disclosure summary={summary} summaryClassName={ROW} open={isTroubled(check)}>
      <div className="divide-y border-t bg-sunken/50 empty:hidden">
        {!isNamedInFull && <CommandLine command={command} />}
        {keys(TEST_LIST_WORDS).map((kind) => (
          <Tests key={kind} kind={kind} list={tests[kind]} />
        ))}
        {runs.map((run) => (
          <Run key={`${run.on} ${run.attempt}`} run={run} open={run === telling} />
        ))}
      </div>
    </Disclosure>
  );
}
