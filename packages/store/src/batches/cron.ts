import type { PreviewScheduleRequest, SchedulePreview } from "@nightjar/protocol";
import { Cron } from "croner";
import cronstrue from "cronstrue";
import { InvalidFieldError } from "../errors.ts";

export type Timing = PreviewScheduleRequest;

const RUNS_SHOWN = 5;
/** With `no-wildcard`, a list of times such as `30 2,14` gets through a change of clocks as a single time does. */
const OPTIONS = { mode: "5-part", fixedTimeRule: "no-wildcard" } as const;

function cronOf({ cron, timeZone }: Timing): Cron {
  return new Cron(cron, { ...OPTIONS, timezone: timeZone });
}

export function runAfter(timing: Timing, time: Date): Date | null {
  return cronOf(timing).nextRun(time);
}

export function describeTiming(timing: Timing, now: Date): SchedulePreview {
  const words = cronstrue.toString(timing.cron, {
    use24HourTimeFormat: true,
    throwExceptionOnParseError: false,
  });
  return {
    // Its `verbose` option would also say "Every minute, every hour, every day".
    inWords: /^At (\d\d:\d\d|,| |and)+$/.test(words) ? `${words}, every day` : words,
    nextRuns: cronOf(timing)
      .nextRuns(RUNS_SHOWN, now)
      .map((run) => run.toISOString()),
  };
}

export function checkTiming(timing: Timing): void {
  const { cron, timeZone } = timing;
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    throw new InvalidFieldError("timeZone", "is not a time zone. Give a name such as Europe/Berlin");
  }
  // Croner takes a text with a colon for the date of a single run.
  if (!/^(@\w+|[^\s:]+(\s+[^\s:]+){4})$/.test(cron))
    throw new InvalidFieldError("cron", "must have five parts: minute, hour, day, month and day of the week");
  const result = Cron.validate(cron, OPTIONS);
  if (!result.valid)
    throw new InvalidFieldError("cron", `cannot be read. ${result.message.replace(/^CronPattern: /, "")}`);
  if (!runAfter(timing, new Date())) throw new InvalidFieldError("cron", "names a day that never comes");
}
