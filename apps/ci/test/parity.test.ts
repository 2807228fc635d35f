import { ApprovalRequest, branchVerdict, type Task } from "@nightjar/protocol";
import { expect, test } from "vitest";
import { unattendedDenial as sdkDenial } from "../../../packages/sdk/src/unattended.ts";
import { reportOn } from "../src/report.js";
import { unattendedDenial } from "../src/wait.js";

// A runner installs nothing, so the job has its own copy of these rules.

test("a job denies as the SDK does, with no note on what would be asked again", () => {
  const kinds = ApprovalRequest.options.map(({ shape }) => shape.kind.value);
  expect(kinds.map(unattendedDenial)).toEqual(kinds.map((kind) => sdkDenial({ kind })));
  expect(kinds.filter((kind) => !unattendedDenial(kind).note)).toEqual(["plan", "push"]);
});

test.each([
  ["c0ffee", "failing"],
  [null, "noChange"],
])("after a follow-up that changed nothing, with the commit %s, the verdict is %s", (commit, verdict) => {
  const task = { verdict: "noChange", provedVerdict: "failing", commit, usage: { usd: null } } as Task;
  expect([reportOn(task, "", "").facts.verdict, branchVerdict(task)]).toEqual([verdict, verdict]);
});
