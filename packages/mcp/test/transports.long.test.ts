import { expect, test } from "vitest";
import { dialRemote } from "../src/index.ts";
import { SMALL_SERVER, startEverything } from "./everything.ts";
import { dialNode, serverAt } from "./support.ts";

test("a server that hangs is started again, and one that never starts is given up on", async () => {
  const { call } = serverAt(dialNode(SMALL_SERVER));
  await call("count");
  await expect(call("hang", {}, 50)).rejects.toThrow("It gave no answer");
  expect(await call("count")).toMatchObject({ text: "call 1" });
  await expect(serverAt(dialNode("-e", "process.stdin.resume()"), 100).list()).rejects.toThrow(
    "no answer in 0.1 s",
  );
  const chatter = dialNode("-e", "(function more() { process.stdout.write('x\\n'.repeat(9999), more) })()");
  await expect(serverAt(chatter).list()).rejects.toThrow("It sent more than");
});

test.each(["http", "sse"] as const)(
  "an %s server that dies costs the call that was under way",
  async (type) => {
    const first = await startEverything(type);
    const asked = Promise.withResolvers<void>();
    const { call } = serverAt(
      dialRemote(type, new URL(first.url), async (url, init) => {
        const response = await fetch(url, init);
        if (String(init?.body).includes("long-running")) asked.resolve();
        return response;
      }),
    );
    const underWay = call("trigger-long-running-operation", { duration: 600 }, 600_000).catch(
      (error) => error,
    );
    await asked.promise;
    await first.stop();
    expect(await underWay).toMatchObject({ kind: "lost" });

    const second = await startEverything(type, first.port);
    expect(await call("echo", { message: "back" })).toMatchObject({ text: "Echo: back" });
    // Between calls it costs none, though the new process knows no session.
    await second.stop();
    await startEverything(type, first.port);
    expect(await call("echo", { message: "again" })).toMatchObject({ text: "Echo: again", isFirst: true });
  },
);
