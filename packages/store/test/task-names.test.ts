import { BranchName } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { branchFor, titleFor } from "../src/task-names.ts";

const ID = "019b5678-0000-7000-8000-0123456789ab";

test.each([
  [
    "Fix the failing test\r\nIt is in sum.js",
    "Fix the failing test",
    "nightjar/fix-the-failing-test-456789ab",
  ],
  ["\n  Größe ändern: ../x", "Größe ändern: ../x", "nightjar/groesse-aendern-x-456789ab"],
  ["修正", "修正", "nightjar/task-456789ab"],
])("%j is titled and given a branch", (prompt, title, branch) => {
  expect([titleFor(prompt), branchFor(titleFor(prompt), ID)]).toEqual([title, branch]);
});

test("any prompt gives a short title and a valid branch", () => {
  const prompts = fc.string({
    unit: fc.oneof(fc.string({ unit: "binary", maxLength: 2 }), fc.lorem()),
    size: "medium",
  });
  fc.assert(
    fc.property(prompts, (prompt) => {
      const title = titleFor(prompt);
      expect([...title].length).toBeLessThanOrEqual(72);
      expect(title).toMatch(/^\P{Cc}+$/u);
      expect(BranchName.parse(branchFor(title, ID))).toMatch(/^nightjar\/[a-z0-9-]+$/);
    }),
    { seed: 2 },
  );
});
