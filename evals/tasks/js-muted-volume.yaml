tags: [javascript, easy, held-out]
prompt: >-
  A player that is made with a volume of 0 plays at 50. Find the cause and fix it.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test player.test.js hidden.test.js
    timeoutMinutes: 5
files:
  player.js: |
    import { withDefaults } from "./options.js";

    export function createPlayer(options = {}) {
      const { volume, speed } = withDefaults(options);
      return { volume, speed, playing: false };
    }
  options.js: |
    export function withDefaults(options) {
      return { volume: options.volume || 50, speed: options.speed || 1 };
    }
  player.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { createPlayer } from "./player.js";

    test("has a default volume", () => {
      assert.equal(createPlayer().volume, 50);
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { createPlayer } from "./player.js";

    test("keeps zero", () => {
      assert.deepEqual(createPlayer({ volume: 0 }), { volume: 0, speed: 1, playing: false });
    });

    test("defaults", () => {
      assert.deepEqual(createPlayer({ speed: 2 }), { volume: 50, speed: 2, playing: false });
      assert.equal(createPlayer({ volume: 80 }).volume, 80);
    });
solution:
  options.js: |
    export function withDefaults(options) {
      return { volume: options.volume ?? 50, speed: options.speed || 1 };
    }
