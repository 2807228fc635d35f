import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { HookPoint, ROOT_AGENT } from "@nightjar/protocol";
import { copyPlugin, findPlugins } from "@nightjar/repo-config";
import { createRepo } from "@nightjar/testing/git-fixtures";
import type { ModelScript } from "@nightjar/testing/model-server";
import { peekCommit } from "@nightjar/workspace";
import { expect, test } from "vitest";
import { startEverything } from "../../../packages/mcp/test/everything.ts";
import {
  allowing,
  type Heard,
  hooksFile,
  mcp,
  mcpFile,
  on,
  prints,
  SMALL,
  search,
  specific,
  startReceiver,
} from "./extensions/support.ts";
import { ADMIN, bash, call, DONE, startRig, steps, textsOf, write } from "./harness.ts";
import { byJob, job, requestsOf, resultsOf } from "./subagents-support.ts";

const md = (front: string, body: string) => `---\n${front}\n---\n${body}\n`;
const asWindowsSavesIt = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

const FILES = {
  ...SMALL,
  "CLAUDE.md": asWindowsSavesIt("Use tabs.\n@docs/style.md\n"),
  "docs/style.md": "No globals.",
  "docs/agents.md": "Name things well.",
  "web/AGENTS.md": "Keep pages small.",
  "web/page.ts": "export {};\n",
  ".claude/rules/types.md": md("paths: '**/*.ts'", "No any."),
  ".claude/skills/release/SKILL.md": md("description: Cuts a release", "Tag $0."),
  ".claude/commands/ship.md": "Ship to $ARGUMENTS.",
  ".claude/agents/writer.md": asWindowsSavesIt(
    md(
      "name: writer\ndescription: Writes notes\ntools: Write(*.txt), mcp__small\nmodel: haiku\nisolation: worktree\nmaxTurns: 5",
      "You write.",
    ),
  ),
  ".claude/agents/nameless.md": "Not an agent.",
  ...hooksFile({
    ...Object.fromEntries(HookPoint.options.map((point) => [point, [on("", "true")]])),
    SessionStart: [on("startup", "echo Mind the gap.")],
    PreToolUse: [
      on("Bash", {
        if: "Bash(touch *)",
        command: prints(specific({ updatedInput: { command: "tee done" } })),
      }),
      on("Glob", "echo No globbing. >&2; exit 2", { type: "command", command: "sleep 60", timeout: 0.1 }),
    ],
    PostToolUse: [on("Write", 'echo formatted >>"$CLAUDE_PROJECT_DIR/note.txt"')],
    SubagentStop: [on("writer", { type: "prompt", prompt: "Is it done? $ARGUMENTS" })],
  }),
};

const MARKETPLACE = {
  ".claude-plugin/marketplace.json": JSON.stringify({
    name: "shop",
    plugins: [{ name: "lint", source: "./lint" }],
  }),
  "lint/skills/fix/SKILL.md": md("description: Fixes lint", "Sort the imports."),
};

/** An MCP server over HTTP, whose one answer suits every method. */
function tracker({ input: { id } }: Heard) {
  const result = {
    ...{
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "t", version: "1" },
    },
    tools: [{ name: "tickets", inputSchema: { type: "object" } }],
    content: [{ type: "text", text: "No tickets." }],
  };
  return { jsonrpc: "2.0", id, result };
}

const agents = byJob({
  root: steps(
    call("Read", { file_path: "web/page.ts" }),
    {
      calls: [
        job("note", { subagent_type: "writer" }),
        job("look", { subagent_type: "Explore" }),
        job("plan", { subagent_type: "Plan" }),
        job("rival", { isolation: "worktree" }),
      ],
    },
    {
      calls: [
        { name: "Skill", input: { skill: "release", args: "v2" } },
        { name: "Skill", input: { skill: "lint:fix" } },
        { name: "Memory", input: { action: "add", text: "Releases need a tag." } },
      ],
    },
    mcp("tracker__tickets"),
    mcp("sums__get-sum", { a: 2, b: 3 }),
    bash("sed -i '/^[<=>]/d' note.txt"),
    bash("touch draft"),
  ),
  note: steps(
    search("show"),
    mcp("small__die"),
    mcp("small__show", { word: "hi" }),
    write("note.txt", "note\n"),
    {
      text: "Noted.",
    },
  ),
  look: steps(bash("cat missing"), call("Glob", { pattern: "*" }), call("Grep", { pattern: "a" }), {
    text: "Nothing there.",
  }),
  plan: steps({ text: "One step." }),
  rival: steps(bash("echo rival | tee note.txt")),
});

/** Prompt hooks and compaction are the calls without tools. After the compaction only the end is left. */
const script: ModelScript = (request) => {
  if (request.tools.length === 0) return { text: '{"ok": true}' };
  return textsOf(request, "user").join().includes("replaced by this summary") ? DONE : agents(request);
};

/** As the API does it for an admin. */
async function pluginAt(url: string) {
  return peekCommit({ url, credential: null }, { ref: null }, async ({ files, commit }) => {
    const [offer = expect.unreachable()] = (await findPlugins(files, null)).plugins;
    const { name, description, path, entry } = offer;
    const copy = await copyPlugin(files, path);
    if (typeof copy === "string" || !commit) throw new Error(`${copy}`);
    return { name, description, path, entry, url, commit, enabledBy: ADMIN, ...copy };
  });
}

test("one task uses all of its repo's configuration", async () => {
  const [audit, http, sse] = await Promise.all([
    startReceiver(({ path }, response) => (path === "/down" ? void response.writeHead(503).end() : {})),
    startReceiver(tracker),
    startEverything("sse"),
  ]);
  const servers = mcpFile({
    small: { command: "node", args: ["small.mjs"] },
    tracker: { type: "http", url: http.url },
    sums: { type: "sse", url: sse.url },
  });
  const permissions = { ask: ["Bash(tee *)"], allow: ["mcp__tracker", "mcp__sums"] };
  const rig = await startRig({
    files: { ...FILES, ...servers },
    repo: { settings: { ...allowing(http.port, sse.port), permissions } },
    script,
  });
  const { store, repo, git } = rig;
  await symlink("docs/agents.md", join(git.path, "AGENTS.md"));
  await git.git("add", "AGENTS.md");
  await git.commit({});
  const marketplace = await createRepo(MARKETPLACE, { parent: rig.folder });
  await store.plugins.enable(repo.id, await pluginAt(marketplace.path));
  await marketplace.commit({ "lint/skills/fix/SKILL.md": md("description: Fixes lint", "Past the pin.") });
  await store.mcpCredentials.save(repo.id, { url: http.url, value: "tracker-token" });
  await store.models.create({
    name: "openai-compatible/haiku",
    url: rig.model.url,
    key: "key",
    contextTokens: 200_000,
  });
  await store.teamInstructions.save(repo.teamId, "Be brief.", ADMIN);
  await store.memories.update(repo.id, { by: ADMIN }, () => "- Tests need Redis.");
  const hook = { name: "Audit", event: "PreToolUse", kind: "http" } as const;
  await store.hooks.create({ ...hook, matcher: "mcp__.*(show|tickets)", target: audit.url });
  await store.hooks.create({
    ...hook,
    name: "Guard",
    matcher: "Grep",
    target: `${audit.url}/down`,
    failureBlocks: true,
  });

  const task = await rig.submit({ prompt: "/ship staging", model: "openai-compatible/scripted" });
  expect((await task.approval()).reason).toContain("the subagent general-purpose");
  await rig.worker.stop();
  await rig.addWorker("other");
  await task.decide();
  // The rule asks about what the hook made of the call.
  expect(await task.approval()).toMatchObject({ input: '{"command":"tee done"}' });
  await store.commands.compact(task.id, ADMIN);
  await task.decide();
  const delivered = await task.delivered();
  expect([delivered["note.txt"], delivered.done, delivered.draft]).toEqual([
    "note\nformatted\nrival\n",
    "",
    undefined,
  ]);

  const requests = rig.model.requests.filter(({ tools }) => tools.length > 0);
  const roots = requestsOf(requests, "root");
  expect(textsOf(roots[0], "user")).toEqual([
    expect.stringMatching(
      /Be brief.*Use tabs.*No globals.*Name things well.*Tests need Redis.*Cuts a release.*writer: Writes notes/s,
    ),
    expect.stringMatching(/Ship to staging\.$/),
    expect.stringContaining("Mind the gap."),
  ]);
  expect(JSON.stringify(roots[0]?.body)).not.toMatch(/Keep pages small|No any|Tag \$0|mcp__small__show/);
  expect(textsOf(roots.at(-2), "tool")).toEqual([
    expect.stringMatching(/No any\..*Keep pages small\./s),
    expect.stringMatching(/^Noted\.\n\nIts worktree was merged.*note\.txt\..*git ignores/s),
    "Nothing there.",
    "One step.",
    expect.stringContaining("Its changes conflict with yours in note.txt."),
    expect.stringContaining("Tag v2."),
    expect.stringContaining("Sort the imports."),
    "The memory is saved.",
    "No tickets.",
    "The sum of 2 and 3 is 5.",
    expect.any(String),
  ]);
  expect(textsOf(roots.at(-1), "user")[0]).toContain("Releases need a tag.");
  expect((await store.memories.changes(repo.id, { limit: 1 })).items).toMatchObject([
    { task: { id: task.id } },
  ]);
  expect(new Set(http.heard.map(({ headers }) => headers.authorization))).toEqual(
    new Set(["Bearer tracker-token"]),
  );

  const [writer] = requestsOf(requests, "note");
  expect([writer?.system.split("\n", 1)[0], writer?.model, writer?.tools]).toEqual([
    "You write.",
    "haiku",
    ["Write", "ToolSearch", "CallTool"],
  ]);
  expect(resultsOf(requests, "note").slice(1, 3)).toEqual([
    expect.stringContaining("It broke."),
    expect.stringContaining('"input":{"word":"hi"}'),
  ]);
  expect(resultsOf(requests, "look").slice(1)).toEqual([
    expect.stringContaining("No globbing."),
    expect.stringContaining("A hook refused this"),
  ]);
  expect(textsOf(requestsOf(requests, "look")[0], "user")[0]).not.toContain("Use tabs.");
  expect(audit.heard.filter(({ path }) => path === "/")).toMatchObject([
    { input: { tool_name: "mcp__small__show", agent_type: "writer" } },
    { input: { tool_name: "mcp__tracker__tickets" } },
  ]);

  const runs = await task.all("hook.finished");
  expect(new Set(runs.map(({ data }) => data.event))).toEqual(new Set(HookPoint.options));
  expect(new Set(runs.map(({ data }) => `${data.kind} ${data.outcome}`))).toEqual(
    new Set(["command ok", "command blocked", "command timedOut", "http ok", "http failed", "prompt ok"]),
  );
  expect(runs.find(({ data }) => data.event === "SubagentStop")?.agentId).not.toBe(ROOT_AGENT);
  expect((await task.all("config.loaded"))[0]?.data.items).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ source: "docs/style.md", status: "loaded" }),
      expect.objectContaining({
        name: "writer",
        notes: [expect.stringContaining("Write(*.txt) grants the whole tool")],
      }),
      expect.objectContaining({ source: ".claude/agents/nameless.md", status: "skipped" }),
    ]),
  );
  expect(rig.model.refusals).toEqual([]);
});
