import { expect, test } from "vitest";
import { reachedSpendLimit } from "../src/limits.ts";
import { Ledger } from "../src/state/ledger.ts";

test("ten calls of $0.10 reach a limit of $1, and nine do not", () => {
  const limits = { maxUsd: 1, maxSteps: 100, maxMinutes: 60 };
  const after = (calls: number) => {
    const usd = Array<number>(calls)
      .fill(0.1)
      .reduce((sum, each) => sum + each);
    return reachedSpendLimit(limits, Object.assign(new Ledger(), { usd }));
  };
  expect(after(9)).toBeNull();
  expect(after(10)).toMatchObject([{ data: { reason: { code: "maxUsd" } } }]);
});
