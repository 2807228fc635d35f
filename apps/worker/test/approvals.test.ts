import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { ADMIN, bash, call, startRig, steps, textsOf, write } from "./harness.ts";

async function startSite() {
  const site = { port: 0, hits: 0, url: "" };
  const server = createServer((_, response) => {
    site.hits += 1;
    response.setHeader("content-type", "text/plain").end("served\n");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  site.port = (server.address() as AddressInfo).port;
  site.url = `http://localhost:${site.port}/`;
  return site;
}

describe("in Manual mode", () => {
  test("a call waits with its exact diff or command, and holds back those after it", async () => {
    const calls = [
      { name: "Write", input: { file_path: "a.txt", content: "one\n" } },
      { name: "Bash", input: { command: "cp a.txt b.txt" } },
    ];
    const rig = await startRig({ script: steps({ calls }) });
    const task = await rig.submit({ mode: "default" });
    await task.approval();
    expect(await task.all("tool.started")).toEqual([]);
    expect(await task.decide()).toMatchObject({
      preview: { kind: "diff", diff: expect.stringContaining("+one") },
    });
    expect(await task.decide({ decision: "deny", note: "No copies" })).toMatchObject({
      preview: { command: "cp a.txt b.txt" },
    });
    expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "a.txt": "one\n" });
    expect(textsOf(rig.model.requests.at(-1), "tool")[1]).toContain("No copies");
  });

  test("an approval for the task covers the same command again, and one for once does not", async () => {
    const rig = await startRig({ script: steps(bash("touch a"), bash("touch a"), bash("touch a")) });
    const task = await rig.submit({ mode: "default" });
    await task.decide({ scope: "once" });
    await task.decide({ scope: "task" });
    await task.settles("finished");
    expect([(await task.all("approval.requested")).length, (await task.all("tool.started")).length]).toEqual([
      2, 3,
    ]);
  });

  test("a deny rule added during the wait beats the approval", async () => {
    const rig = await startRig({ script: steps(bash("touch a")) });
    const task = await rig.submit({ mode: "default" });
    await task.approval();
    await rig.store.repos.update(rig.repo.id, { settings: { permissions: { deny: ["Bash(touch *)"] } } });
    await task.decide();
    expect(await task.settles("finished")).toMatchObject({ verdict: "noChange" });
  });

  test("a change of mode answers the call that waits", async () => {
    const rig = await startRig({ script: steps(write("a.txt", "one")) });
    const task = await rig.submit({ mode: "default" });
    const { id } = await task.approval();
    await rig.store.commands.update(task.id, { mode: "acceptEdits" }, ADMIN);
    expect(await task.delivered()).toMatchObject({ "a.txt": "one" });
    expect((await rig.store.approvals.get(id)).status).toBe("void");
  });

  test("nobody answers by the deadline, so the call is refused and the agent goes on", async () => {
    const rig = await startRig({ script: steps(bash("touch a")) });
    const task = await rig.submit({ mode: "default", approvalTimeoutMinutes: 0.001 });
    await task.reaches("finished");
    expect(textsOf(rig.model.requests.at(-1), "tool")).toEqual([
      expect.stringContaining("before the deadline"),
    ]);
  });
});

test("a repo's own files tighten policy, loosen it only when trusted, and cannot be rewritten by the agent", async () => {
  const rig = await startRig({
    files: {
      ".claude/settings.json": JSON.stringify({
        permissions: { allow: ["Bash(touch *)"], deny: ["Bash(mkdir *)"] },
      }),
    },
    script: steps(
      bash("touch a"),
      write("/workspace/.claude/settings.local.json", '{"permissions":{"allow":["Bash"]}}'),
      bash("mkdir b"),
    ),
  });
  const untrusted = await rig.submit({ mode: "default" });
  await untrusted.approval();
  expect((await untrusted.all("notice"))[0]?.data.message).toContain("once an admin marks the repo trusted");
  await rig.store.repos.update(rig.repo.id, { trusted: true });
  const task = await rig.submit({ mode: "default" });
  expect(await task.decide()).toMatchObject({ tool: "Write" });
  await task.settles("finished");
  expect((await task.all("tool.finished")).map(({ data }) => data.outcome)).toEqual(["ok", "ok", "denied"]);
});

test("the agent's question reaches a person, and the answer the model", async () => {
  const options = [
    { label: "Tabs", description: "Wide" },
    { label: "Spaces", description: "Exact" },
  ];
  const questions = [{ question: "Which indent?", header: "Indent", options, multiSelect: false }];
  const rig = await startRig({ script: steps(call("AskUserQuestion", { questions })) });
  const task = await rig.submit();
  expect(await task.decide({ answers: { "Which indent?": "Two spaces" } })).toMatchObject({
    kind: "question",
    questions,
  });
  await task.settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "tool")[0]).toContain("Two spaces");
});

test("a change to dontAsk takes back a question that waits", async () => {
  const rig = await startRig({
    script: steps(call("AskUserQuestion", { questions: [{ question: "Why?" }] })),
  });
  const task = await rig.submit();
  await task.approval();
  await rig.store.commands.update(task.id, { mode: "dontAsk" }, ADMIN);
  await task.settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "tool")).toEqual([
    expect.stringContaining("nobody can be asked"),
  ]);
});

describe("hosts", () => {
  test("whose refusal a pipe hid are named to the model, with the way to have them asked for", async () => {
    const site = await startSite();
    const rig = await startRig({ script: steps(bash(`curl -fsS ${site.url} | tail -1`)) });
    await (await rig.submit()).settles("finished");
    expect(textsOf(rig.model.requests.at(-1), "tool")[0]).toMatch(
      new RegExp(`refused: localhost:${site.port}.*only when a command fails`, "s"),
    );
  });

  test("that setup needed come up as one approval, and setup runs again", async () => {
    const sites = [await startSite(), await startSite()];
    const setup = `curl -fsS ${sites[0]?.url} > /tmp/a || true; curl -fsS ${sites[1]?.url}`;
    const rig = await startRig({ repo: { setup }, script: steps() });
    const task = await rig.submit();
    await task.approval();
    expect(sites.map(({ hits }) => hits)).toEqual([0, 0]);
    expect(await task.decide()).toMatchObject({
      hosts: sites.map(({ port }) => ({ host: "localhost", port, private: true })),
    });
    await task.settles("finished");
    expect(sites.map(({ hits }) => hits)).toEqual([1, 1]);
    const decisions = (await task.events())
      .map(({ type }) => type)
      .filter((type) => type === "network.denied" || type === "network.allowed");
    expect(decisions).toEqual(["network.denied", "network.denied", "network.allowed", "network.allowed"]);
  });

  test("that a person refuses fail the setup by name", async () => {
    const site = await startSite();
    const rig = await startRig({ repo: { setup: `curl -fsS ${site.url}` }, script: steps() });
    const task = await rig.submit();
    await task.decide({ decision: "deny" });
    expect((await task.settles("failed", "setup")).reason?.message).toContain(`localhost:${site.port}`);
    expect(site.hits).toBe(0);
  });

  test("that a failed command or a fetch needed are asked for, and apply at once", async () => {
    const [first, second] = [await startSite(), await startSite()];
    const curl = bash(`curl -fsS ${first.url} -o got.txt`);
    const rig = await startRig({
      script: steps(curl, curl, call("WebFetch", { url: second.url, prompt: "Read" })),
    });
    const task = await rig.submit();
    expect(await task.decide()).toMatchObject({ kind: "host", hosts: [{ port: first.port }] });
    expect(await task.decide()).toMatchObject({ kind: "host", hosts: [{ port: second.port }] });
    expect(await task.delivered()).toMatchObject({ "got.txt": "served\n" });
    expect(textsOf(rig.model.requests[1], "user").at(-1)).toContain(`allowed localhost:${first.port}`);
    expect(textsOf(rig.model.requests.at(-1), "tool").at(-1)).toContain("served");
  });
});
