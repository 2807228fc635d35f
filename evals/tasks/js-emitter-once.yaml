tags: [javascript, hard, tuning]
prompt: >-
  Add once(name, listener) to the emitter. Its listener runs one time only, even if it emits the same event
  itself, and off(name, listener) cancels it. Also fix emit, which skips a listener when the one before it
  removes itself. Listeners that are added during an emit must wait for the next one, and removing a listener
  that was never added must do nothing.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test emitter.test.js hidden.test.js
    timeoutMinutes: 5
files:
  emitter.js: |
    export class Emitter {
      #listeners = new Map();

      on(name, listener) {
        if (!this.#listeners.has(name)) this.#listeners.set(name, []);
        this.#listeners.get(name).push(listener);
      }

      off(name, listener) {
        const list = this.#listeners.get(name) ?? [];
        list.splice(list.indexOf(listener), 1);
      }

      emit(name, value) {
        for (const listener of this.#listeners.get(name) ?? []) listener(value);
      }
    }
  emitter.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { Emitter } from "./emitter.js";

    test("calls listeners", () => {
      const emitter = new Emitter();
      const seen = [];
      emitter.on("x", (value) => seen.push(value));
      emitter.emit("x", 1);
      assert.deepEqual(seen, [1]);
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { Emitter } from "./emitter.js";

    test("once", () => {
      const emitter = new Emitter();
      const seen = [];
      const cancelled = () => seen.push("cancelled");
      emitter.once("x", () => emitter.emit("x", 2));
      emitter.once("x", () => seen.push("once"));
      emitter.once("x", cancelled);
      emitter.off("x", cancelled);
      emitter.emit("x", 1);
      emitter.emit("x", 3);
      assert.deepEqual(seen, ["once"]);
    });

    test("changes during an emit", () => {
      const emitter = new Emitter();
      const seen = [];
      const first = () => {
        emitter.off("x", first);
        emitter.on("x", (value) => seen.push(`late ${value}`));
      };
      emitter.on("x", first);
      emitter.on("x", (value) => seen.push(`second ${value}`));
      emitter.off("x", () => {});
      emitter.emit("x", 1);
      emitter.emit("x", 2);
      assert.deepEqual(seen, ["second 1", "second 2", "late 2"]);
    });
solution:
  emitter.js: |
    export class Emitter {
      #entries = [];

      on(name, listener) {
        this.#entries.push({ name, listener });
      }

      once(name, listener) {
        this.#entries.push({ name, listener, isOnce: true });
      }

      off(name, listener) {
        const index = this.#entries.findIndex((entry) => entry.name === name && entry.listener === listener);
        if (index !== -1) this.#entries.splice(index, 1);
      }

      emit(name, value) {
        for (const entry of this.#entries.filter((each) => each.name === name)) {
          if (entry.isOnce) {
            if (!this.#entries.includes(entry)) continue;
            this.#entries.splice(this.#entries.indexOf(entry), 1);
          }
          entry.listener(value);
        }
      }
    }
