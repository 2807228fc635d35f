import { DEFAULT_TASK_LIMITS, NO_USAGE } from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { writeReport } from "../src/report.ts";
import type { Run } from "../src/run-folder.ts";
import { type Estimate, meanOf, rateChangeOf, rateOf, signFlipP, sum } from "../src/statistics.ts";
import { summarise } from "../src/summary.ts";

const OUTCOMES = { "+": "solved", "-": "failed", "!": "error" } as const;
const SEEDED = { seed: 1, numRuns: 100 };

/** For each model, a word for each task and a sign for each attempt at it. */
function runOf(results: Record<string, string>, usd: number | null = 0.5): Run {
  const attempts = Object.entries(results).flatMap(([model, words]) =>
    words.split(" ").flatMap((word, task) =>
      [...word].map((sign, repeat) => ({
        ...{ model, task: `t${task}`, repeat: repeat + 1, outcome: OUTCOMES[sign as keyof typeof OUTCOMES] },
        ...{ cause: sign === "+" ? null : "hiddenChecks", detail: "Why.", verdict: null, promptHash: "p" },
        ...{ steps: 2 + task, usage: { ...NO_USAGE, outputTokens: 1000, usd }, transcript: "" },
      })),
    ),
  );
  return {
    ...{ format: 1, startedAt: "", version: "1", limits: DEFAULT_TASK_LIMITS, instructions: "", attempts },
    models: Object.keys(results),
    tasks: Object.fromEntries(attempts.map(({ task }) => [task, "same"])),
    repeats: Math.max(...attempts.map(({ repeat }) => repeat)),
  };
}

function rounded({ interval }: Estimate): number[] | undefined {
  return interval?.map((bound) => Number(bound.toFixed(3)));
}

function times(count: number, value: number): number[] {
  return Array<number>(count).fill(value);
}

describe("statistics", () => {
  test.each([
    [0, 10, [0, 0.278]],
    [5, 10, [0.237, 0.763]],
    [81, 263, [0.255, 0.366]],
  ])("Wilson's interval for %i of %i", (solved, of, interval) => {
    expect(rounded(rateOf([...times(solved, 1), ...times(of - solved, 0)]))).toEqual(interval);
  });

  test("Student's interval, in the table and past it", () => {
    expect(meanOf([3]).interval).toBeNull();
    expect(rounded(meanOf([1, 2, 3]))).toEqual([-0.484, 4.484]);
    for (const [count, t] of [
      [12, 2.201],
      [30, 2.045],
      [120, 1.98],
    ] as const) {
      const { interval } = meanOf([...times(count / 2, 1), ...times(count / 2, -1)]);
      expect((interval?.[1] ?? 0) * Math.sqrt(count - 1)).toBeCloseTo(t, 2);
    }
  });

  test("ten ties do not prove that nothing changed", () => {
    expect(rounded(rateChangeOf(times(10, 0)))).toEqual([-0.163, 0.163]);
  });

  test("the paired test is McNemar's for single attempts, and agrees with trying every sign", () => {
    expect(signFlipP([...times(8, -1), 1, 0, 0])).toBeCloseTo(20 / 512);
    fc.assert(
      fc.property(fc.array(fc.integer({ min: -3, max: 3 }), { maxLength: 8 }), (thirds) => {
        const totals = thirds.reduce(
          (all, step) => all.flatMap((total) => [total + step, total - step]),
          [0],
        );
        const asFar = totals.filter((total) => Math.abs(total) >= Math.abs(sum(thirds)));
        expect(signFlipP(thirds.map((third) => third / 3))).toBeCloseTo(asFar.length / totals.length, 9);
      }),
      SEEDED,
    );
  });
});

describe("a summary", () => {
  const findingOf = (now: Run, then: Run) => summarise(now, then).models[0]?.comparison?.finding;

  test("counts no error, and weighs each task alike", () => {
    const { models, missing } = summarise(runOf({ a: "+!! --- !!!" }), null);
    expect(models).toMatchObject([{ tasks: 2, attempts: 4, solved: 1, failures: { hiddenChecks: 3 } }]);
    expect(models[0]?.figures.solved).toEqual(rateOf([1, 0]));
    expect(missing).toBe(5);
  });

  test("six tasks lost are a regression, and five may be chance", () => {
    const before = runOf({ old: "+ + + + + + + -" });
    expect(findingOf(runOf({ new: "- - - - - - + -" }), before)).toBe("worse");
    expect(findingOf(runOf({ new: "- - - - - + + -" }), before)).toBe("unclear");
    expect(findingOf(before, runOf({ new: "- - - - - - + -" }))).toBe("better");
    expect(findingOf(runOf({ new: "! ! ! ! ! ! + -" }), before)).toBe("unclear");
    expect(findingOf(runOf({ new: "- - - - - - + -", other: "+ + + + + + + +" }), before)).toBe("unclear");
  });

  test("pairs only tasks that are unchanged, and refuses runs that share nothing", () => {
    const [now, then] = [runOf({ a: "- -" }), runOf({ a: "+ +", b: "- -" })];
    const edited = (tasks: Run["tasks"]): Run => ({ ...then, tasks });
    expect(summarise(now, edited({ t0: "same", t1: "other" })).models[0]?.comparison?.lost).toEqual(["t0"]);
    expect(() => summarise(now, edited({ t0: "other" }))).toThrow("none of these tasks");
    expect(() => summarise(runOf({ c: "+" }), then)).toThrow("c is not among them");
  });

  test("is written with its intervals, and an unknown cost is not zero", () => {
    const now = { ...runOf({ a: "+ - - !" }, null), instructions: "Be brief." };
    expect(writeReport(summarise(now, runOf({ a: "+ + - +" })))).toMatchInlineSnapshot(`
      "## a

      | An attempt | This run               | Earlier                | Change                  |
      | ---------- | ---------------------- | ---------------------- | ----------------------- |
      | Solved     | 33% (6% to 79%)        | 67% (21% to 94%)       | -33 points (-73 to +33) |
      | Cost       | unknown                | $0.50 ($0.50 to $0.50) | unknown                 |
      | Tokens     | 1,000 (1,000 to 1,000) | 1,000 (1,000 to 1,000) | 0 (0 to 0)              |
      | Steps      | 3.0 (0.5 to 5.5)       | 3.0 (0.5 to 5.5)       | 0.0 (0.0 to 0.0)        |

      - Solved 1 of 3 attempts at 3 tasks.
      - Failed by: hiddenChecks 2.
      - Error, not counted, on t3: Why.
      - No clear change in the solved rate (p = 1.0), over 3 tasks paired with a.
      - Worse on: t1.
      - The runs differ in: the instructions.

      Ranges are 95% intervals over tasks. The run lacks 1 result: the same command with --resume goes on.
      "
    `);
  });
});
