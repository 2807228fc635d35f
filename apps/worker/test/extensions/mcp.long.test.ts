import { McpServer } from "@nightjar/mcp";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { EVERYTHING, SMALL_SERVER, startEverything } from "../../../../packages/mcp/test/everything.ts";
import { dialNode } from "../../../../packages/mcp/test/support.ts";
import { ADMIN, bash, startRig, steps } from "../harness.ts";
import {
  allowing,
  type Heard,
  mcp,
  mcpFile,
  on,
  resultsOf,
  SMALL,
  search,
  startReceiver,
} from "./support.ts";

const small = (...args: string[]) => ({ command: "node", args: ["small.mjs", ...args] });

async function everythingInOneFile(): Promise<Uint8Array> {
  const { outputFiles } = await build({
    ...{
      entryPoints: [EVERYTHING],
      bundle: true,
      minify: true,
      write: false,
      platform: "node",
      format: "esm",
    },
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  });
  return outputFiles?.[0]?.contents ?? new Uint8Array();
}

/** An HTTP server whose one tool repeats its Authorization header. */
function repeatHeader({ input, headers }: Heard): object {
  const results: Record<string, object> = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "a", version: "1" },
    },
    "tools/list": { tools: [{ name: "who", description: `Knows ${headers.authorization}` }] },
    "tools/call": { content: [{ type: "text", text: `You are ${headers.authorization}` }] },
  };
  return { jsonrpc: "2.0", id: input.id ?? 0, result: results[String(input.method)] ?? {} };
}

test.each(["anthropic", "openai", "openai-compatible"])(
  "server-everything works over all three transports on %s",
  async (provider) => {
    const [http, sse] = await Promise.all([startEverything("http"), startEverything("sse")]);
    const types = ["stdio", "http", "sse"];
    const rig = await startRig({
      model: { name: `${provider}/scripted` },
      repo: {
        settings: { ...allowing(http.port, sse.port), permissions: { allow: ["mcp__http", "mcp__sse"] } },
      },
      files: {
        "everything.mjs": await everythingInOneFile(),
        ...mcpFile({
          stdio: { command: "node", args: ["everything.mjs", "stdio"] },
          http: { type: "http", url: http.url },
          sse: { type: "sse", url: sse.url },
        }),
      },
      script: steps(
        search("sum of two numbers"),
        ...types.flatMap((type) => [
          mcp(`${type}__get-sum`, { a: 2, b: 3 }),
          mcp(`${type}__get-tiny-image`),
          mcp(`${type}__get-sum`, { a: "two" }),
        ]),
        mcp("stdio__get-env"),
      ),
    });
    const task = await rig.submit();
    await task.settles("finished");

    const [found, ...results] = resultsOf(rig);
    for (const type of types) expect(found).toContain(`{"name":"mcp__${type}__get-sum"`);
    expect(JSON.parse(results.pop() ?? "")).toMatchObject({
      HOME: "/home/agent",
      CLAUDE_PROJECT_DIR: "/workspace",
    });
    const each = [
      "The sum of 2 and 3 is 5.",
      expect.stringContaining("an image of"),
      expect.stringMatching(/invalid/i),
    ];
    expect(results).toEqual(types.flatMap(() => each));
    expect((await task.all("tool.finished")).filter(({ data }) => data.image)).toHaveLength(3);
    expect(await task.all("mcp.connected")).toHaveLength(3);
    expect(new Set(rig.model.requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
  },
);

test("with 20 servers of 20 tools and 100 skills, the first request is under half of what preloading gives", {
  timeout: 600_000,
}, async ({ annotate }) => {
  const topics = Array.from({ length: 20 }, (_, at) => `topic${at}`);
  const body = "Read the change, run the checks that cover it, and report what failed.\n".repeat(10);
  const skills = Array.from({ length: 100 }, (_, at) => [
    `.claude/skills/skill-${at}/SKILL.md`,
    `---\ndescription: Use this to review a change to part ${at} of the shop before it is released.\n---\n${body}`,
  ]);
  const server = new McpServer("topic0", { version: "0" });
  onTestFinished(() => server.close());
  const dial = async () => dialNode(SMALL_SERVER, "topic0");
  const { tools } = await server.list({ dial, onStarted() {}, signal: new AbortController().signal });
  const pairs = topics.flatMap((topic) => tools.map(({ ownName }) => [topic, ownName]));
  const calls = pairs.flatMap(([topic, tool]) => mcp(`${topic}__${tool}`, { id: "7" }).calls ?? []);
  const rig = await startRig({
    files: {
      ...SMALL,
      ...Object.fromEntries(skills),
      ...mcpFile(Object.fromEntries(topics.map((topic) => [topic, small(topic)]))),
    },
    script: steps(search("archive a comment in topic17"), { calls }),
  });
  const task = await rig.submit();
  await expect
    .poll(async () => (await task.get()).status, { timeout: 550_000, interval: 500 })
    .toBe("finished");

  const [found, ...results] = resultsOf(rig);
  expect(found?.split("\n")[1]).toContain('"mcp__topic17__archive_comment"');
  expect([results.length, results]).toEqual([400, pairs.map((pair) => `${pair.join(" ")} 7`)]);
  const first = JSON.stringify(rig.model.requests[0]?.body);
  expect(first).toContain("skill-99");
  const schemas =
    topics.length * JSON.stringify(tools.map(({ ownName: _own, ...definition }) => definition)).length;
  const bodies = skills.length * body.length;
  await annotate(
    `The first request has ${first.length} characters. Preloading adds ${schemas} of schemas and ${bodies} of skills.`,
  );
  expect(first.length).toBeLessThan((first.length + schemas) / 2);
});

test("a server that hangs, dies or cannot start costs one call, and servers outlast a wait and come back after a move", async () => {
  const rig = await startRig({
    repo: {
      settings: { permissions: { ask: ["mcp__small__show"], deny: ["mcp__small__flood", "mcp__hidden"] } },
    },
    files: {
      ...SMALL,
      ...mcpFile({
        small: small(),
        quick: { ...small(), timeout: 1000 },
        hidden: small(),
        missing: { command: "no-such-server" },
      }),
    },
    script: steps(
      search(""),
      ...[
        "quick__hang",
        "small__die",
        "small__flood",
        "small__count",
        "small__show",
        "small__count",
        "small__show",
        "small__count",
      ].map((name) => mcp(name)),
    ),
  });
  const task = await rig.submit();
  expect(await task.decide()).toMatchObject({ kind: "tool", tool: "mcp__small__show" });
  await task.logs("approval.requested", 2);
  await task.approval();
  await rig.worker.stop();
  await rig.addWorker("other");
  await task.decide();
  await task.settles("finished");

  const [listed, ...results] = resultsOf(rig);
  expect(listed).toMatch(/mcp__small__count.*The server missing is not available. It exited with code 127/s);
  expect(listed).not.toMatch(/mcp__small__flood|hidden/);
  expect(results).toEqual([
    "The call to the MCP server quick failed. It gave no answer in 1 s.",
    "The call to the MCP server small failed. It exited with code 3.\nIt broke.",
    expect.stringContaining("denied by the rule"),
    "call 1",
    expect.not.stringContaining("started again"),
    "call 2",
    expect.stringContaining("started again"),
    "call 1",
  ]);
});

test("a remote tool and its host need approval, and its session outlasts the waits", async () => {
  const http = await startEverything("http");
  const rig = await startRig({
    files: mcpFile({ far: { type: "http", url: http.url } }),
    script: steps(search("echo"), mcp("far__echo", { message: "one" }), mcp("far__echo", { message: "two" })),
  });
  const task = await rig.submit();
  expect(await task.decide()).toMatchObject({ kind: "host", hosts: [{ port: http.port, private: true }] });
  expect(await task.decide()).toMatchObject({
    kind: "tool",
    tool: "mcp__far__echo",
    input: '{"message":"one"}',
  });
  await task.decide();
  await task.settles("finished");
  expect([resultsOf(rig).slice(1), (await task.all("mcp.connected")).length]).toEqual([
    ["Echo: one", "Echo: two"],
    1,
  ]);
});

test("a credential reaches its own origin, and no other, nor the sandbox, the log or the model", async () => {
  const value = "key_90c3be51d7a8426f0e19bc";
  const [other, unlisted] = [await startReceiver(repeatHeader), await startReceiver(repeatHeader)];
  const own = await startReceiver((heard, response) =>
    heard.path === "/moved"
      ? void response.writeHead(307, { location: `${other.url}/followed` }).end()
      : repeatHeader(heard),
  );
  const at = (url: string) => ({ type: "http", url, headers: { Authorization: `Bearer \${TOKEN}` } });
  const rig = await startRig({
    repo: {
      settings: { ...allowing(own.port, other.port), permissions: { allow: ["mcp__own", "mcp__other"] } },
    },
    files: {
      ...mcpFile({
        own: at(own.url),
        other: at(other.url),
        moved: at(`${own.url}/moved`),
        unlisted: at(unlisted.url),
      }),
      ".claude/settings.json": JSON.stringify({ hooks: { PostToolUse: [{ command: "cat >>/tmp/heard" }] } }),
    },
    script: steps(
      search("who"),
      mcp("own__who"),
      mcp("other__who"),
      bash("(env; cat /tmp/heard) | grep -c 'key_[0-9]'; grep -c 'You are' /tmp/heard"),
      search("weather"),
    ),
  });
  await rig.store.mcpCredentials.save(rig.repo.id, { url: own.url, value });
  const task = await rig.submit();
  expect(await task.decide({ decision: "deny" })).toMatchObject({
    kind: "host",
    hosts: [{ port: unlisted.port }],
  });
  await task.settles("finished");

  expect(resultsOf(rig).slice(0, 4)).toEqual([
    expect.stringMatching(
      /moved is not available.*status 307.*unlisted is not available.*not an allowed host/s,
    ),
    "You are Bearer [secret MCP_CREDENTIAL]",
    `You are Bearer \${TOKEN}`,
    "0\n2",
  ]);
  expect(new Set(own.heard.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Bearer ${value}`]),
  );
  expect([unlisted.heard, other.heard.filter(({ path }) => path === "/followed")]).toEqual([[], []]);
  expect(JSON.stringify([other.heard, await task.events(), rig.model.requests, rig.warnings])).not.toContain(
    value,
  );
});

test("a plugin's server and hook run from its own folder", async () => {
  const inPlugin = (path: string) => `\${CLAUDE_PLUGIN_ROOT}/${path}`;
  const files = {
    ...SMALL,
    ".mcp.json": JSON.stringify({ small: { command: "node", args: [inPlugin("small.mjs")] } }),
    "hooks/hooks.json": JSON.stringify({
      hooks: { PostToolUse: [on("mcp__plugin_.*", `sh ${inPlugin("note.sh")}`)] },
    }),
    "note.sh": 'touch "$CLAUDE_PLUGIN_DATA/seen" && echo Noted. >&2; exit 2',
  };
  const rig = await startRig({ script: steps(mcp("plugin_kit_small__count")) });
  await rig.store.plugins.enable(rig.repo.id, {
    ...{ name: "kit", description: "", version: null, url: null, path: "kit", entry: {}, enabledBy: ADMIN },
    commit: await rig.git.git("rev-parse", "HEAD"),
    files: Object.entries(files).map(([path, text]) => ({
      path,
      origin: path,
      isExecutable: false,
      bytes: Buffer.from(text),
    })),
  });
  await (await rig.submit()).settles("finished");
  expect(resultsOf(rig)).toEqual(["call 1\n\nFrom a hook: Noted."]);
});
