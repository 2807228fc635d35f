import type { CheckRun, EventData, NewEvent, ProvedCheck, TestLists } from "@nightjar/protocol";

type Proved = EventData<"proof.finished">;
type TestNames = Partial<Record<keyof TestLists, string[]>>;

export const PROVED_COMMIT = "c0ffee1".padEnd(40, "0");

export function testLists(named: TestNames = {}): TestLists {
  const list = (key: keyof TestLists): TestLists["failing"] => ({
    names: named[key] ?? [],
    count: named[key]?.length ?? 0,
  });
  return {
    ...{ failing: list("failing"), inherited: list("inherited"), flaky: list("flaky"), fixed: list("fixed") },
    ...{ weakened: list("weakened"), missing: list("missing"), reproducing: list("reproducing") },
  };
}

export function checkRun(fields: Partial<CheckRun> = {}): CheckRun {
  return {
    ...{ on: "change", attempt: 1, outcome: "passed", exitCode: 0, output: "", durationMs: 1200 },
    ...{ blockedHosts: [], cached: false, ...fields },
  };
}

export function provedCheck(fields: Partial<ProvedCheck> = {}): ProvedCheck {
  return {
    ...{ command: "npm test", tier: "quick", result: "passed", detail: "It passes.", exitCodeOnly: false },
    ...{ tests: testLists(), runs: [checkRun()], ...fields },
  };
}

/** The end of a proof, for tests that stand where a worker would. */
export function proofFinished(fields: Partial<Proved> = {}): Extract<NewEvent, { type: "proof.finished" }> {
  const data: Proved = {
    ...{ commit: PROVED_COMMIT, baseCommit: "ba5e".padEnd(40, "0"), verdict: "verified" },
    ...{ headline: "The checks pass.", checks: [provedCheck()], flags: [], flagCount: 0, reproduces: null },
    ...{ setupRanAgain: false, repairRounds: 0, handedBack: false, agentSummary: "Done." },
    ...{ files: [{ path: "cart.js", added: 1, removed: 1 }], ...fields },
  };
  return { type: "proof.finished", data };
}
