import type { ScriptedCall } from "@nightjar/testing/model-server";
import { bash } from "../service.ts";

export const PROMPT =
  "A discount can make a total negative, and totals have stray decimals. Fix both, with tests.";

export const FILES = {
  "package.json": JSON.stringify({ name: "shop", type: "module", scripts: { test: "node --test" } }),
  "README.md": "# Shop\n\n`total(items, discount)` gives what a cart costs.\n",
  "src/cart.js": `export function total(items, discount = 0) {
  const sum = items.reduce((all, { price, count }) => all + price * count, 0);
  return sum - discount;
}
`,
  "test/cart.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

test("adds up", () => assert.equal(total([{ price: 2, count: 3 }], 1), 5));
`,
};

const NEW_TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

test("is never negative", () => assert.equal(total([{ price: 2, count: 1 }], 5), 0));
test("is in whole cents", () => assert.equal(total([{ price: 0.1, count: 3 }]), 0.3));
`;

function onFile(name: string, path: string, more: object = {}): ScriptedCall {
  return { name, input: { file_path: `/workspace/${path}`, ...more } };
}

function edit(path: string, before: string, after: string): ScriptedCall {
  return onFile("Edit", path, { old_string: before, new_string: after });
}

/** Look around, reproduce, write failing tests, fix in two goes, document, and check. */
export const CALLS: ScriptedCall[] = [
  bash("git log --oneline -5 && ls"),
  { name: "Glob", input: { pattern: "**/*.js" } },
  { name: "Grep", input: { pattern: "discount" } },
  onFile("Read", "package.json"),
  onFile("Read", "src/cart.js"),
  onFile("Read", "test/cart.test.js"),
  bash("npm test"),
  bash(
    `node -e 'import("./src/cart.js").then((cart) => console.log(cart.total([{ price: 0.1, count: 3 }])))'`,
  ),
  onFile("Write", "test/total.test.js", { content: NEW_TESTS }),
  bash("node --test test/total.test.js 2>&1 | tail -20"),
  edit("src/cart.js", "return sum - discount;", "return Math.max(0, sum - discount);"),
  bash("npm test"),
  onFile("Write", "src/money.js", {
    content: "export const toCents = (amount) => Math.round(amount * 100) / 100;\n",
  }),
  edit("src/cart.js", "export function", 'import { toCents } from "./money.js";\n\nexport function'),
  edit("src/cart.js", "Math.max(0, sum - discount)", "toCents(Math.max(0, sum - discount))"),
  bash("npm test"),
  onFile("Read", "README.md"),
  edit("README.md", "costs.", "costs, in whole cents and never below zero."),
  bash("git status --short && git diff"),
];
