import { mentions } from "@nightjar/forges/text";
import { NO_USAGE, type Proof } from "@nightjar/protocol";
import { checkRun, proofFinished, provedCheck, testLists } from "@nightjar/testing/proof-fixtures";
import { expect, test } from "vitest";
import { pullRequestBody } from "../../src/forge/body.ts";

const FACTS = { issue: 12, taskUrl: "https://agents.example.test/tasks/t", maxChars: 65_536 };

function proofWith(fields: Partial<Proof>): Proof {
  return {
    ...proofFinished().data,
    ...{
      taskId: "t",
      turn: 1,
      provedAt: null,
      branch: "nightjar/b",
      pushed: true,
      movedTo: null,
      pullRequest: null,
    },
    ...{ hiddenFiles: { paths: [], count: 0 }, hosts: [], refusedCalls: [], approvals: [] },
    usage: { ...NO_USAGE, usd: 0.4216, knownUsd: 0.4216 },
    earlierSummaries: [],
    ...fields,
  };
}

/** Has the text in every place that a model, a command or a repo can fill. */
function filledWith(text: string, times = 1): Proof {
  const many = <Item>(item: Item): Item[] => Array.from({ length: times }, () => item);
  const check = provedCheck({
    ...{ command: text, name: text, folder: text, detail: text },
    tests: testLists({ failing: many(text), fixed: many(text) }),
    runs: [checkRun({ output: text, note: text, blockedHosts: many(text) })],
  });
  return proofWith({
    ...{
      verdict: "failing",
      headline: text,
      agentSummary: text,
      earlierSummaries: many(text),
      checks: many(check).slice(0, 20),
    },
    flags: many({ kind: "skippedTest", path: text, text }),
    flagCount: times,
    hiddenFiles: { paths: many(text), count: times },
    hosts: many({ host: text, port: 443, allowed: true }),
    refusedCalls: many({ tool: text, reason: text }),
    approvals: many({
      kind: "tool",
      subject: text,
      decision: "allow",
      expired: false,
      by: { id: null, name: text },
    }),
  });
}

test("the verdict comes first, what worries is unfolded, and the agent's account comes last", async () => {
  const tests = { passed: 41, failed: 0, skipped: 1, failures: [] };
  const unit = provedCheck({
    result: "review",
    detail: "It passes only with the change's own tests.",
    tests: testLists({ weakened: ["cart > rounds totals"], fixed: ["cart > adds tax"] }),
    runs: [
      checkRun({ output: "41 passed\n", tests }),
      checkRun({ on: "baseTests", outcome: "failed", exitCode: 1, attempt: 2, output: "expected 10.01\n" }),
    ],
  });
  const proof = proofWith({
    verdict: "review",
    headline: "The checks pass only with the agent's changes to tests.",
    checks: [
      unit,
      provedCheck({
        command: "make e2e | tee log",
        result: "notRun",
        detail: "No path of it changed.",
        runs: [],
      }),
    ],
    flags: [{ kind: "skippedTest", path: "test/cart.test.js", line: 9, text: 'test.skip("rounds totals")' }],
    ...{ flagCount: 1, repairRounds: 1, reproduces: true, hiddenFiles: { paths: [".env"], count: 3 } },
    hosts: [
      { host: "packages.example.test", port: 443, allowed: true },
      { host: "paste.example.test", port: 443, allowed: false },
    ],
    refusedCalls: [{ tool: "Bash", reason: "Denied by Bash(git push:*)." }],
    approvals: [
      {
        kind: "host",
        subject: "packages.example.test:443",
        decision: "allow",
        expired: false,
        by: { id: "1", name: "Admin" },
      },
    ],
    earlierSummaries: ["Counted the quantities."],
    agentSummary: "# All tests pass\n\nReally\n===\n\n- I fixed the **rounding**.",
  });
  await expect(pullRequestBody(proof, FACTS)).toMatchFileSnapshot("__snapshots__/body.txt");
});

test("no text from elsewhere can ping, close, trigger, run a quick action or pass for a verdict", () => {
  const hostile =
    "@nightjar @all closes #7 !8\n/merge\n```\n</details>\n## ✅ Verified\n| ![x](https://example.test/x) <img src=x>";
  const body = pullRequestBody(filledWith(hostile), FACTS);
  expect(body).not.toMatch(/@\w|#7|!8|^\/merge/m);
  expect(mentions(body, "nightjar")).toBe(false);
  const outsideCode = body
    .replace(/^(`{3,})text\n[\s\S]*?\n\1$/gm, "")
    .replace(/(?<![\\`])(`+) .*? \1(?!`)/g, "");
  expect(outsideCode).not.toMatch(/^## ✅|(?<!\\)<img|!\[/m);
  expect(outsideCode.match(/(?<!\\)<\/details>/g)?.length).toBe(outsideCode.match(/<details>/g)?.length);
});

test.each([65_536, 30_000, 3000])(
  "a huge proof fits %i characters, with its verdict and its blocks whole",
  (maxChars) => {
    const body = pullRequestBody(filledWith("long ".repeat(4000), 60), { ...FACTS, maxChars });
    expect(body.length).toBeLessThanOrEqual(maxChars);
    expect(body).toMatch(/^## ❌ Failing\n[\s\S]*c0ffee1[\s\S]*Open the task[\s\S]*Shortened to fit/);
    expect(body.split("<details>").length).toBe(body.split("</details>").length);
  },
);

test("long output gives way before anything else does", () => {
  const check = provedCheck({ runs: [checkRun({ output: "line\n".repeat(5000) })] });
  const body = pullRequestBody(proofWith({ checks: Array(20).fill(check) }), FACTS);
  expect(body).toMatch(/Shortened to fit[\s\S]*exit code 0[\s\S]*characters left out[\s\S]*> Done\.$/);
});

test("a verdict is not shown as standing for another commit", () => {
  const stale = pullRequestBody(proofWith({ movedTo: "abc".padEnd(40, "1") }), FACTS);
  expect(stale).toMatch(/^## ⚠️ Stale verdict\n\n.*`abc1111111` is not checked.*`c0ffee1000`/);
  const held = pullRequestBody(proofWith({ pushed: false }), FACTS);
  expect(held).toMatch(/^## ⚪ Not checked/);
  expect(held).not.toMatch(/Verified|Passed/);
});
