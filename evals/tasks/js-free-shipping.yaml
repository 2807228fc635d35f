tags: [javascript, trivial, held-out]
prompt: >-
  In shipping.js, an order of exactly 50 should ship for free, but it is charged. Fix that.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test shipping.test.js hidden.test.js
    timeoutMinutes: 5
files:
  shipping.js: |
    const FREE_FROM = 50;
    const FLAT_RATE = 4;

    export function shippingCost(orderTotal) {
      return orderTotal > FREE_FROM ? 0 : FLAT_RATE;
    }
  shipping.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { shippingCost } from "./shipping.js";

    test("small orders pay", () => {
      assert.equal(shippingCost(10), 4);
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { shippingCost } from "./shipping.js";

    test("free from 50", () => {
      assert.deepEqual([0, 49.99, 50, 50.01, 900].map(shippingCost), [4, 4, 0, 0, 0]);
    });
solution:
  shipping.js: |
    const FREE_FROM = 50;
    const FLAT_RATE = 4;

    export function shippingCost(orderTotal) {
      return orderTotal >= FREE_FROM ? 0 : FLAT_RATE;
    }
