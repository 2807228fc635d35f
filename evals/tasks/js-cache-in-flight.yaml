tags: [javascript, hard, held-out]
prompt: >-
  When several callers ask the cache for one key at once, each of them calls load. Make them share one call.
  A load that fails must reject for all who waited and must not be remembered. After forget(key), the next
  get must load again, even if an earlier load is still under way, and that earlier load must not disturb
  the newer value, however it ends.
repo:
  checks:
    - node --test
hiddenChecks:
  - command: node --test cache.test.js hidden.test.js
    timeoutMinutes: 5
files:
  cache.js: |
    export function createCache(load) {
      const values = new Map();
      return {
        async get(key) {
          if (!values.has(key)) values.set(key, await load(key));
          return values.get(key);
        },
        forget(key) {
          values.delete(key);
        },
      };
    }
  cache.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { createCache } from "./cache.js";

    test("remembers", async () => {
      let calls = 0;
      const cache = createCache(async () => ++calls);
      await cache.get("a");
      assert.equal(await cache.get("a"), 1);
    });
  package.json: |
    { "type": "module" }
hidden:
  hidden.test.js: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { setImmediate as tick } from "node:timers/promises";
    import { createCache } from "./cache.js";

    function manual() {
      const loads = [];
      return { loads, cache: createCache(() => new Promise((resolve, reject) => loads.push({ resolve, reject }))) };
    }

    test("shares a load, and forgets a failure", async () => {
      const { loads, cache } = manual();
      const both = Promise.allSettled([cache.get("a"), cache.get("a")]);
      await tick();
      assert.equal(loads.length, 1);
      loads[0].reject(new Error("down"));
      assert.deepEqual((await both).map(({ status }) => status), ["rejected", "rejected"]);
      const again = cache.get("a");
      await tick();
      loads[1].resolve(5);
      assert.equal(await again, 5);
    });

    test("an overtaken load changes nothing", async () => {
      for (const ending of ["resolve", "reject"]) {
        const { loads, cache } = manual();
        const old = cache.get("a").catch(() => {});
        await tick();
        cache.forget("a");
        const fresh = cache.get("a");
        await tick();
        loads[1].resolve("new");
        await fresh;
        loads[0][ending]("old");
        await old;
        const last = cache.get("a");
        await tick();
        assert.equal(loads.length, 2);
        assert.equal(await last, "new");
      }
    });
solution:
  cache.js: |
    export function createCache(load) {
      const values = new Map();
      return {
        async get(key) {
          if (!values.has(key)) {
            const loading = Promise.resolve(load(key));
            values.set(key, loading);
            loading.catch(() => values.get(key) === loading && values.delete(key));
          }
          return values.get(key);
        },
        forget(key) {
          values.delete(key);
        },
      };
    }
