tags: [javascript, easy, tuning]
prompt: >-
  The leaderboard puts a score of 9 above a score of 100. Find the cause and fix it.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test board.test.js hidden.test.js
    timeoutMinutes: 5
files:
  board.js: |
    import { highest } from "./ranking.js";

    export function leaderboard(scores) {
      return highest(scores, 3).map((score, index) => `${index + 1}. ${score}`);
    }
  ranking.js: |
    export function highest(numbers, count) {
      return [...numbers].sort().reverse().slice(0, count);
    }
  board.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { leaderboard } from "./board.js";

    test("best first", () => {
      assert.deepEqual(leaderboard([2, 7]), ["1. 7", "2. 2"]);
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { leaderboard } from "./board.js";

    test("by number", () => {
      const scores = [9, 100, 25, 3];
      assert.deepEqual(leaderboard(scores), ["1. 100", "2. 25", "3. 9"]);
      assert.deepEqual(scores, [9, 100, 25, 3]);
      assert.deepEqual(leaderboard([]), []);
    });
solution:
  ranking.js: |
    export function highest(numbers, count) {
      return [...numbers].sort((a, b) => b - a).slice(0, count);
    }
