import type { Sandbox } from "@nightjar/sandbox/contract";
import { expect, test } from "vitest";
import { failure, useBench } from "./support.ts";

const bench = useBench();

/** The real sandbox, but one of its methods answers only once it is let go. */
function holdUp(method: "stat" | "readFile" | "exec") {
  const { sandbox } = bench.context;
  const { promise: held, resolve: letGo } = Promise.withResolvers<void>();
  const pending: Promise<unknown>[] = [];
  const calls: string[] = [];
  bench.context.sandbox = new Proxy(sandbox, {
    get:
      (_, name: keyof Sandbox) =>
      (...input: never[]) => {
        calls.push(name);
        const result = (name === method ? held : Promise.resolve()).then(() =>
          Reflect.apply(sandbox[name] as () => unknown, sandbox, input),
        );
        pending.push(result);
        return result;
      },
  });
  return async () => {
    letGo();
    await Promise.all(pending);
    await sandbox.stat("/");
    return calls;
  };
}

test("bash is both the default and the longest timeout of a command", async () => {
  bench.context.timeouts = { bashMs: 100 };
  const stopped = failure("100 ms, the limit that permissions.timeouts.bash sets");
  expect(await bench.call("Bash", { command: "sleep 600" })).toMatchObject(stopped);
  expect(await bench.call("Bash", { command: "sleep 600", timeout: 600_000 })).toMatchObject(stopped);
  expect(await bench.call("Bash", { command: "sleep 600", timeout: 50 })).toMatchObject(
    failure("50 ms. Set a longer timeout"),
  );
});

test.each([
  ["Read", { file_path: "a" }, "readFile"],
  ["Edit", { file_path: "a", old_string: "one", new_string: "two" }, "readFile"],
  ["Write", { file_path: "b", content: "two" }, "stat"],
  ["Glob", { pattern: "*" }, "exec"],
  ["Grep", { pattern: "one" }, "exec"],
] as const)("fileIo stops %s, and nothing is written afterwards", async (name, input, method) => {
  await bench.put({ a: "one" });
  bench.context.timeouts = { fileIoMs: 200 };
  const letGo = holdUp(method);
  expect(await bench.call(name, input)).toMatchObject(
    failure("0.2 s, the limit that permissions.timeouts.fileIo sets"),
  );
  expect(await letGo()).not.toContain("writeFile");
});

test("a call within fileIo is not disturbed", async () => {
  bench.context.timeouts = { fileIoMs: 100_000 };
  await bench.text("Write", { file_path: "a", content: "one" });
  expect(await bench.text("Read", { file_path: "a" })).toBe("1\tone");
});
