tags: [javascript, trivial, tuning]
prompt: >-
  pageCount in pages.js rounds down, so a last page that is not full is lost. It should round up.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test pages.test.js hidden.test.js
    timeoutMinutes: 5
files:
  pages.js: |
    export const PAGE_SIZE = 20;

    export function pageCount(items) {
      return Math.floor(items / PAGE_SIZE);
    }
  pages.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { pageCount } from "./pages.js";

    test("full pages", () => {
      assert.equal(pageCount(40), 2);
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { pageCount } from "./pages.js";

    test("rounds up", () => {
      assert.deepEqual([0, 1, 20, 21, 40, 59].map(pageCount), [0, 1, 1, 2, 2, 3]);
    });
solution:
  pages.js: |
    export const PAGE_SIZE = 20;

    export function pageCount(items) {
      return Math.ceil(items / PAGE_SIZE);
    }
