import * as fc from "fast-check";
import { expect, test } from "vitest";
import { runAfter, type Timing } from "../src/batches/cron.ts";
import { runToMake } from "../src/batches/firings.ts";

const HOUR_MS = 3_600_000;
/** Each is a day on which the zone's clocks change. Lord Howe's move by half an hour, and Santiago's at midnight. */
const change = fc.constantFrom(
  ["Europe/Berlin", "2026-03-29"],
  ["Europe/Berlin", "2026-10-25"],
  ["America/New_York", "2026-03-08"],
  ["America/New_York", "2026-11-01"],
  ["Australia/Lord_Howe", "2026-04-05"],
  ["Australia/Lord_Howe", "2026-10-04"],
  ["America/Santiago", "2026-04-05"],
  ["America/Santiago", "2026-09-06"],
);
const minute = fc.integer({ min: 0, max: 59 });

/** As a worker steps through them: each from a moment after the one before. */
function runsAround(timing: Timing, day: string, lateMs: number): Date[] {
  const runs: Date[] = [];
  const end = Date.parse(day) + 48 * HOUR_MS;
  let run = runAfter(timing, new Date(end - 96 * HOUR_MS));
  for (; run && Number(run) < end; run = runAfter(timing, new Date(Number(run) + lateMs))) runs.push(run);
  return runs;
}

test("a time of day runs once on each day, also when it is skipped or repeated", () => {
  const late = fc.integer({ min: 0, max: HOUR_MS });
  const property = fc.property(
    change,
    fc.constantFrom(0, 1, 2, 3, 23),
    minute,
    late,
    ([timeZone, day], hour, at, lateMs) => {
      const runs = runsAround({ cron: `${at} ${hour} * * *`, timeZone }, day, lateMs);
      const local = runs.map((run) => run.toLocaleString("sv", { timeZone }));
      const days = local.map((time) => Date.parse(time.slice(0, 10)) / (24 * HOUR_MS));
      expect(days.length).toBeGreaterThanOrEqual(3);
      expect(days).toEqual(days.map((_, index) => (days[0] ?? 0) + index));
      const wanted = [hour, at, 0].map((part) => String(part).padStart(2, "0")).join(":");
      expect(local.filter((time) => !time.endsWith(wanted) && !time.startsWith(day))).toEqual([]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("an interval keeps its pace through the change", () => {
  const property = fc.property(change, ([timeZone, day]) => {
    const timing = { cron: "*/30 * * * *", timeZone };
    const runs = runsAround(timing, day, 1000).map(Number);
    expect(new Set(runs.slice(1).map((run, index) => run - (runs[index] ?? 0)))).toEqual(
      new Set([HOUR_MS / 2]),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 8 });
});

test.each([
  ["the skipped 02:30 runs as the clocks jump", "2026-03-28T12:00Z", "2026-03-29T01:00:00.000Z"],
  ["the repeated 02:30 runs the first time", "2026-10-24T12:00Z", "2026-10-25T00:30:00.000Z"],
  ["and not the second", "2026-10-25T01:10Z", "2026-10-26T01:30:00.000Z"],
])("%s", (_name, from, run) => {
  expect(runAfter({ cron: "30 2 * * *", timeZone: "Europe/Berlin" }, new Date(from))?.toISOString()).toBe(
    run,
  );
});

test("the run to make after an outage is the latest, if it is under an hour late", () => {
  const first = new Date("2026-06-01T00:00Z");
  const property = fc.property(fc.integer({ min: 0, max: 100_000 }), (minutes) => {
    const now = new Date(Number(first) + minutes * 60_000);
    const latest = new Date(Number(now) - (minutes % 120) * 60_000);
    expect(runToMake({ cron: "0 */2 * * *", timeZone: "UTC" }, first, now)).toEqual(
      minutes % 120 < 60 ? latest : null,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 50, examples: [[0], [59], [60]] });
});
