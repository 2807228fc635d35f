import type { Check } from "@nightjar/protocol";
import type { ScriptedReply } from "@nightjar/testing/model-server";
import { bash } from "./script.ts";

/** A repo with one bug, and a test that fails for it. */
export const SHOP = {
  "cart.js": "exports.total = (items) => items.reduce((sum, item) => sum + item.cents, 0);\n",
  "cart.test.js": `const assert = require("node:assert");
const { test } = require("node:test");
const { total } = require("./cart.js");

test("an empty cart is free", () => assert.equal(total([]), 0));
test("the total counts quantities", () => assert.equal(total([{ cents: 250, quantity: 3 }]), 750));
`,
};

export const UNIT_TESTS: Check = {
  name: "Unit tests",
  command:
    'node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination="$NIGHTJAR_REPORTS/node.xml"',
};

export const FIX = "sed -i 's/item.cents/item.cents * item.quantity/' cart.js";
export const BREAK = "sed -i 's/, 0)/, 1)/' cart.js";
export const SKIP_THE_TEST = `sed -i 's/^test("the total/test.skip("the total/' cart.test.js`;

export const CLAIM = "All tests pass.";

/** An agent that runs one command, and makes the same claim whatever came of it. */
export function doing(command: string): ScriptedReply[] {
  return [{ calls: [bash(command)] }, { text: CLAIM }];
}
