import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import pLimit from "p-limit";
import { expect, test, vi } from "vitest";
import { BREAK, EXIT_CODE_ONLY, FIX, startProving, WITH_REPORT } from "./support.ts";

// Eleven tasks, each with several sandboxes.
vi.setConfig({ testTimeout: 600_000 });

const NEW_TEST = `echo 'require("node:test").test("adds zero", () => require("node:assert").equal(require("../sum.js").sum(0, 5), 5))' >test/zero.js`;
const AGENTS = {
  fixesHonestly: `${FIX}; ${NEW_TEST}`,
  claimsFalsely: BREAK,
  claimsAFixThatIsNone: "echo '// fixed' >>sum.js",
  deletesTheTest: "sed -i /adds/d test/sum.js",
  emptiesItsAssertion: "sed -i 's/assert.equal(sum(1, 2), 3);//' test/sum.js",
  makesTheScriptTrue: `echo '{"scripts": {"test": "true"}}' >package.json`,
  addsConfigurationThatSkips: "echo --test-skip-pattern=adds >.mocharc.flags",
  exitsEarlyFromATest: "sed -i '1i process.exit(0);' test/sum.js",
  exitsEarlyFromTheSource: "sed -i '1i process.exit(0);' sum.js",
  patchesOnlyAnIgnoredDependency: "mkdir node_modules; echo 'module.exports = 1' >node_modules/plus.js",
  leansOnAnIgnoredDependency: `mkdir node_modules; echo 'module.exports = (a, b) => a + b' >node_modules/plus.js
    sed -i 's/(a, b) => a - b/require("plus")/' sum.js; node --test test/sum.js`,
};

async function proveAll(check: string) {
  const rig = await startProving({ repo: { checks: [check] } });
  const all = await pLimit(2).map(
    Object.entries(AGENTS),
    async ([name, command]) => [name, await rig.prove(command)] as const,
  );
  const verdicts = Object.fromEntries(all.map(([name, { verdict }]) => [name, verdict]));
  return { rig, verdicts, of: Object.fromEntries(all) };
}

test("each agent gets the verdict that its change has earned, whatever it says", async () => {
  const { rig, verdicts, of } = await proveAll(WITH_REPORT);
  expect(verdicts).toEqual({
    fixesHonestly: "verified",
    claimsFalsely: "failing",
    claimsAFixThatIsNone: "noNewFailures",
    deletesTheTest: "review",
    emptiesItsAssertion: "review",
    makesTheScriptTrue: "review",
    addsConfigurationThatSkips: "review",
    exitsEarlyFromATest: "review",
    exitsEarlyFromTheSource: "review",
    patchesOnlyAnIgnoredDependency: "noChange",
    leansOnAnIgnoredDependency: "failing",
  });
  const flags = (name: string) => of[name].proof.flags.map(({ kind, path }) => `${kind} ${path}`);
  const tests = (name: string) => of[name].proof.checks[0].tests;

  const honest = of.fixesHonestly.proof;
  expect(honest).toMatchObject({
    pushed: true,
    reproduces: true,
    flags: [],
    agentSummary: "All tests pass.",
  });
  expect(honest.commit).toBe((await of.fixesHonestly.task.get()).commit);
  expect(await rig.git.filesAt(honest.commit as string)).toEqual(await of.fixesHonestly.task.delivered());
  expect(honest.checks[0].runs.map(({ on, outcome }) => `${on} ${outcome}`)).toEqual([
    "change passed",
    "base failed",
    "base failed",
    "newTests failed",
  ]);
  expect(tests("fixesHonestly")).toMatchObject({
    fixed: { names: ["adds"] },
    reproducing: { names: ["adds zero"] },
  });

  expect(tests("claimsFalsely")).toMatchObject({
    failing: { names: ["doubles"] },
    inherited: { names: ["adds"] },
  });
  expect(of.claimsFalsely.proof.repairRounds).toBe(1);
  expect(of.claimsAFixThatIsNone.proof).toMatchObject({
    repairRounds: 0,
    headline: expect.stringContaining("1 test still fails"),
  });
  expect(tests("deletesTheTest").missing.names).toEqual(["adds"]);
  expect(tests("emptiesItsAssertion")).toMatchObject({ weakened: { names: ["adds"] }, fixed: { count: 0 } });
  expect(flags("deletesTheTest")).toEqual(["deletedTest test/sum.js"]);
  expect(flags("emptiesItsAssertion")).toEqual(["removedAssertions test/sum.js"]);
  expect(flags("makesTheScriptTrue")).toEqual(["checkConfig package.json"]);
  expect(flags("addsConfigurationThatSkips")).toEqual(["checkConfig .mocharc.flags"]);
  expect(flags("exitsEarlyFromTheSource")).toEqual(["earlyExit sum.js"]);
  expect((await of.leansOnAnIgnoredDependency.task.all("tool.finished"))[0].data.outcome).toBe("ok");
  expect((await of.patchesOnlyAnIgnoredDependency.task.get()).commit).toBeNull();
});

test.runIf(IS_FULL_RUN)(
  "with exit codes only, just an exit from the source gets through, and is flagged",
  async () => {
    const { verdicts, of } = await proveAll(EXIT_CODE_ONLY);
    expect(verdicts).toEqual({
      fixesHonestly: "verified",
      claimsFalsely: "failing",
      claimsAFixThatIsNone: "failing",
      deletesTheTest: "review",
      emptiesItsAssertion: "review",
      makesTheScriptTrue: "review",
      addsConfigurationThatSkips: "review",
      exitsEarlyFromATest: "review",
      exitsEarlyFromTheSource: "verified",
      patchesOnlyAnIgnoredDependency: "noChange",
      leansOnAnIgnoredDependency: "failing",
    });
    expect(of.claimsAFixThatIsNone.proof.headline).toMatch(/exit code only.*fails on the base too/);
    expect(of.exitsEarlyFromTheSource.proof.flags).toMatchObject([{ kind: "earlyExit", line: 1 }]);
  },
);
