import type { LiveChunk, SecretKind } from "@nightjar/protocol";
import { Masker } from "@nightjar/store";
import { pino } from "pino";
import { expect, test } from "vitest";
import { maskingLogger } from "../src/task/secret-logger.ts";
import { bash, type RigOptions, startRig, steps, textsOf, write } from "./harness.ts";

const VALUES = {
  setup: "setup_4f9a1c77e02b5d3860aa17",
  agent: "agent_90c3be51d7a8426f0e19bc",
  proxy: "proxy_7d20e6a94b1f53c8a2d740",
};

async function startWithSecrets(options: RigOptions) {
  const rig = await startRig(options);
  for (const [kind, value] of Object.entries(VALUES) as [SecretKind, string][]) {
    const attachment = kind === "proxy" ? { host: "api.test", port: 443, header: "X-Key", scheme: "" } : null;
    await rig.store.repoSecrets.save(rig.repo.id, {
      name: `FOR_${kind.toUpperCase()}`,
      kind,
      value,
      attachment,
    });
  }
  return rig;
}

function expectNoValueIn(seen: unknown): void {
  for (const value of Object.values(VALUES)) expect(JSON.stringify(seen)).not.toContain(value.slice(6));
}

test("each kind reaches only whom it is for, and setup leaves no copy behind", async () => {
  const show = 'echo "<$FOR_SETUP|$FOR_AGENT|$FOR_PROXY>"';
  const rig = await startWithSecrets({
    repo: { setup: `${show}; echo "token=$FOR_SETUP" | tee ~/.npmrc >made.txt; sleep 600 &` },
    script: steps(
      bash(show),
      bash("cat ~/.npmrc made.txt; cat /proc/[0-9]*/environ 2>/dev/null | grep -ac FOR_SETUP=; true"),
    ),
  });
  const task = await rig.submit();
  await task.settles("finished");

  expect((await task.all("setup.finished"))[0]?.data.output).toBe(
    "<[secret FOR_SETUP]|[secret FOR_AGENT]|>\n",
  );
  const blanked = `token=${"x".repeat(VALUES.setup.length)}\n`;
  expect(textsOf(rig.model.requests.at(-1), "tool").map((text) => text.trim())).toEqual([
    "<|[secret FOR_AGENT]|>",
    `${blanked}${blanked}0`,
  ]);
  expect((await task.all("notice")).map(({ data }) => data.message)).toContain(
    "Setup wrote the secret FOR_SETUP to /home/agent/.npmrc, /workspace/made.txt. It was blanked out there.",
  );
  expect(textsOf(rig.model.requests[0], "user").join()).toMatch(/variables: FOR_AGENT\..*api\.test/s);
  expectNoValueIn([await task.events(), rig.model.requests]);
});

test("a value is masked in live output that splits it, and in diffs after the secret is gone", async () => {
  const rig = await startWithSecrets({
    script: steps(
      bash(`printf "one: %s" \${FOR_AGENT::9}; sleep 0.2; echo "\${FOR_AGENT:9} two"; sleep 600`),
      bash("echo $FOR_AGENT >leak.txt"),
      { text: "Done.", hold: new Promise(() => {}) },
    ),
  });
  const live: LiveChunk[] = [];
  rig.store.feed.on("live", (chunk) => live.push(chunk));
  const task = await rig.submit();
  await expect.poll(() => live.map(({ text }) => text).join("")).toBe("one: [secret FOR_AGENT] two\n");
  await rig.store.commands.cancel(task.id, { id: null, name: "Admin" });
  await task.settles("cancelled");
  await task.say("Go on");
  await expect.poll(() => task.diff()).toContain("+[secret FOR_AGENT]\n");

  const patchId = (await task.all("checkpoint.saved")).at(-1)?.data.patchBlobId as string;
  const patch = String(await rig.store.tasks.blob(task.id, patchId));
  expect(patch).toContain("+[secret FOR_AGENT]\n");
  expectNoValueIn([patch, await task.diff(), await task.events()]);
});

test("no half of a value is left where long output is cut", async () => {
  const pad = (bytes: number) => `printf '%${bytes}s' ''`;
  const rig = await startWithSecrets({
    script: steps(bash(`${pad(14_990)}; echo $FOR_AGENT; ${pad(9000)}; printf $FOR_AGENT; ${pad(14_990)}`)),
  });
  const task = await rig.submit();
  await task.settles("finished");
  expect((await task.all("tool.finished"))[0]?.data.text.trim()).toMatch(
    /^\[secret FOR_AGENT\]\n\[\d+ bytes left out.*\]\n\[secret FOR_AGENT\]$/,
  );
});

test("a call that holds a value or its placeholder is refused, and a host that holds one is not asked for", async () => {
  const rig = await startWithSecrets({
    script: steps(
      write("a.txt", VALUES.proxy),
      write("b.txt", "[secret FOR_AGENT]"),
      write("c.txt", "[secret NONE]"),
      bash('curl -fsS "http://$FOR_AGENT.test/"'),
    ),
  });
  const task = await rig.submit();
  expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "c.txt": "[secret NONE]" });
  expect((await task.all("tool.finished")).map(({ data }) => data)).toMatchObject([
    { outcome: "error", text: expect.stringContaining("FOR_PROXY") },
    { outcome: "error", text: expect.stringContaining("FOR_AGENT") },
    { outcome: "ok" },
    { outcome: "error", text: expect.stringMatching(/refused: \[secret FOR_AGENT\].*cannot be asked for/s) },
  ]);
  expectNoValueIn(await task.events());
});

test("an error and its cause are masked in the service's own log", () => {
  const lines: string[] = [];
  const masker = new Masker([{ name: "TOKEN", value: VALUES.agent }]);
  const logger = maskingLogger(pino({}, { write: (line) => lines.push(line) }), {}, masker);
  const err = new Error(`no file ${VALUES.agent}`, { cause: new Error(VALUES.agent) });
  logger.warn({ err: Object.assign(err, { detail: VALUES.agent }) }, "a step broke off");
  expect(JSON.parse(lines.join()).err.message).toBe("no file [secret TOKEN]: [secret TOKEN]");
  expectNoValueIn(lines);
});
