tags: [javascript, medium, tuning]
prompt: >-
  Give formatPrice a second parameter, the currency symbol, which is "$" by default. Make invoiceLines show
  every amount in the symbol of the invoice, which is its optional `symbol` field.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test money.test.js hidden.test.js
    timeoutMinutes: 5
files:
  money.js: |
    export function formatPrice(cents) {
      return "$" + (cents / 100).toFixed(2);
    }
  invoice.js: |
    import { formatPrice } from "./money.js";

    export function invoiceLines(invoice) {
      const lines = invoice.items.map((item) => `${item.name} ${formatPrice(item.cents)}`);
      const total = invoice.items.reduce((sum, item) => sum + item.cents, 0);
      return [...lines, `Total ${formatPrice(total)}`];
    }
  money.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { formatPrice } from "./money.js";

    test("dollars", () => {
      assert.equal(formatPrice(250), "$2.50");
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { invoiceLines } from "./invoice.js";
    import { formatPrice } from "./money.js";

    test("symbol", () => {
      assert.deepEqual([formatPrice(5), formatPrice(5, "£")], ["$0.05", "£0.05"]);
    });

    test("invoice", () => {
      const items = [{ name: "Ink", cents: 120 }];
      assert.deepEqual(invoiceLines({ items, symbol: "€" }), ["Ink €1.20", "Total €1.20"]);
      assert.deepEqual(invoiceLines({ items }), ["Ink $1.20", "Total $1.20"]);
    });
solution:
  money.js: |
    export function formatPrice(cents, symbol = "$") {
      return symbol + (cents / 100).toFixed(2);
    }
  invoice.js: |
    import { formatPrice } from "./money.js";

    export function invoiceLines(invoice) {
      const lines = invoice.items.map((item) => `${item.name} ${formatPrice(item.cents, invoice.symbol)}`);
      const total = invoice.items.reduce((sum, item) => sum + item.cents, 0);
      return [...lines, `Total ${formatPrice(total, invoice.symbol)}`];
    }
