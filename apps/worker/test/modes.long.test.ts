import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { bash, call, startRig, steps, textsOf, write } from "./harness.ts";

const PROTECTED = ".claude/settings.json";

test("each mode runs, asks or refuses as its row of the table says, and names the rule", async () => {
  const calls = [
    { name: "Bash", input: { command: "cat README.md" } },
    { name: "Bash", input: { command: "touch allowed" } },
    { name: "Write", input: { file_path: "a.txt", content: "one" } },
    { name: "Bash", input: { command: "cp README.md copy" } },
    { name: "Write", input: { file_path: PROTECTED, content: "{}" } },
    { name: "Bash", input: { command: "mkdir asked" } },
    { name: "Bash", input: { command: "rm README.md" } },
  ];
  const rig = await startRig({
    repo: { settings: { permissions: { allow: ["Bash(touch *)"], deny: ["Bash(rm *)"] } } },
    script: (request) =>
      request.tools.length === 0
        ? { text: '{"decision":"allow","reason":"Asked for."}' }
        : steps({ calls })(request),
  });
  await rig.store.policy.update({ allowBypass: true });
  const settings = { permissions: { ask: ["Bash(mkdir *)"] } };

  async function fatesIn(mode: "default" | "acceptEdits" | "auto" | "dontAsk" | "bypassPermissions") {
    const task = await rig.submit({ mode, settings });
    for (;;) {
      await expect.poll(async () => (await task.get()).status).not.toMatch(/queued|running/);
      if ((await task.get()).status !== "waiting") break;
      await task.decide({ decision: "deny" });
    }
    await task.settles("finished");
    const asked = (await task.all("approval.requested")).map(({ data }) => data.request.callId);
    const judged = (await task.all("classifier.decided")).map(({ data }) => data.callId);
    const fates = (await task.all("tool.finished")).map(({ data: { callId, outcome } }) => {
      if (asked.includes(callId)) return "ask";
      return judged.includes(callId) ? "classify" : outcome;
    });
    return { task, fates: fates.join(" ") };
  }

  const [manual, edits, auto, dontAsk, bypass] = await Promise.all([
    fatesIn("default"),
    fatesIn("acceptEdits"),
    fatesIn("auto"),
    fatesIn("dontAsk"),
    fatesIn("bypassPermissions"),
  ]);
  expect(manual.fates).toBe("ok ok ask ask ask ask denied");
  expect(edits.fates).toBe("ok ok ok ok ask ask denied");
  expect(auto.fates).toBe("ok ok ok ok classify ask denied");
  expect(dontAsk.fates).toBe("ok ok denied denied denied denied denied");
  expect(bypass.fates).toBe("ok ok ok ok ok ask denied");

  const asking = { text: "Bash(mkdir *)", layer: "task" };
  expect((await manual.task.all("tool.started"))[1]?.data.rule).toEqual({
    text: "Bash(touch *)",
    layer: "repo",
  });
  expect((await manual.task.all("approval.requested")).at(-1)?.data.request).toMatchObject({ rule: asking });
  expect((await manual.task.all("tool.finished")).slice(-2).map(({ data }) => data.rule)).toEqual([
    asking,
    { text: "Bash(rm *)", layer: "repo" },
  ]);
});

test("a mode that is switched off counts as acceptEdits, and the task says so", async () => {
  const rig = await startRig({
    files: { ".claude/settings.json": '{"permissions":{"disableAutoMode":"disable"}}' },
    script: steps(write("a.txt", "one"), write(".claude/settings.local.json", "{}")),
  });
  for (const task of [await rig.submit({ mode: "auto" }), await rig.submit({ mode: "bypassPermissions" })]) {
    expect(await task.approval()).toMatchObject({ input: expect.stringContaining("settings.local.json") });
    expect(await task.all("classifier.decided")).toEqual([]);
    const notices = (await task.all("notice")).filter(({ data }) =>
      data.message.includes("runs as acceptEdits"),
    );
    expect(notices).toHaveLength(1);
  }
});

test("the policy's timeout stops a command, and a secret is masked before a result is cut", async () => {
  const value = "s3cr.et!".repeat(8);
  const rig = await startRig({
    files: { "tokens.txt": `${value}\n`.repeat(200) },
    model: { contextTokens: 16_000 },
    repo: { settings: { permissions: { timeouts: { bash: 2 } } } },
    script: steps(call("Bash", { command: "sleep 600", timeout: 600_000 }), bash("cat tokens.txt; seq 2500")),
  });
  await rig.store.repoSecrets.save(rig.repo.id, { name: "TOKEN", kind: "setup", value, attachment: null });
  await (await rig.submit()).settles("finished");
  const [slept, printed] = textsOf(rig.model.requests.at(-1), "tool");
  expect(slept).toContain("2000 ms, the limit that permissions.timeouts.bash sets");
  expect(printed).toMatch(/\[secret TOKEN\].*left out/s);
  expect(printed).not.toContain("s3cr");
});

test("WebSearch is offered with an endpoint, and leaves out hosts that the policy denies", async () => {
  const results = ["docs.test", "denied.test"].map((host) => ({ url: `https://${host}/`, title: host }));
  const searxng = createServer((_, response) => response.end(JSON.stringify({ results }))).listen(
    0,
    "127.0.0.1",
  );
  await once(searxng, "listening");
  onTestFinished(() => void searxng.close().closeAllConnections());
  const url = `http://127.0.0.1:${(searxng.address() as AddressInfo).port}`;
  const rig = await startRig({
    settings: { search: { provider: "searxng", url, key: null } },
    repo: { settings: { sandbox: { network: { deniedDomains: ["denied.test"] } } } },
    script: steps(call("WebSearch", { query: "docs" })),
  });
  await (await rig.submit()).settles("finished");
  const { requests } = rig.model;
  expect(textsOf(requests.at(-1), "tool")).toEqual([
    "1. docs.test\nhttps://docs.test/\n\n[Results left out because the network policy denies their hosts: 1.]",
  ]);
  expect(JSON.stringify(requests[0]?.body).length).toBeLessThan(12_000);
});
