import { HookPoint, ROOT_AGENT } from "@nightjar/protocol";
import { copyPlugin } from "@nightjar/repo-config";
import type { ModelScript } from "@nightjar/testing/model-server";
import { peekCommit } from "@nightjar/workspace";
import { expect, test } from "vitest";
import {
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
  "web/AGENTS.md": "Keep pages small.",
  "web/page.ts": "export {};\n",
  ".claude/rules/types.md": md("paths: '**/*.ts'", "No any."),
  ".claude/skills/release/SKILL.md": md("description: Cuts a release", "Tag $0."),
  ".claude/commands/ship.md": "Ship to $ARGUMENTS.",
  ".claude/agents/writer.md": asWindowsSavesIt(
    md(
      "name: writer\ndescription: Writes notes\ntools: Write, mcp__small\nisolation: worktree\nmaxTurns: 5",
      "You write.",
    ),
  ),
  ".claude/agents/nameless.md": "Not an agent.",
  "lint/skills/fix/SKILL.md": md("description: Fixes lint", "Sort the imports."),
  ...mcpFile({ small: { command: "node", args: ["small.mjs"] } }),
  ...hooksFile({
    ...Object.fromEntries(HookPoint.options.map((point) => [point, [on("", "true")]])),
    SessionStart: [on("startup", "echo Mind the gap.")],
    PreToolUse: [
      on("Bash", {
        if: "Bash(touch *)",
        command: prints(specific({ updatedInput: { command: "tee done" } })),
      }),
    ],
    PostToolUse: [on("Write", 'echo formatted >>"$CLAUDE_PROJECT_DIR/note.txt"')],
    SubagentStop: [on("writer", { type: "prompt", prompt: "Is it done? $ARGUMENTS" })],
  }),
};

const agents = byJob({
  root: steps(
    call("Read", { file_path: "web/page.ts" }),
    { calls: [job("note", { subagent_type: "writer" }), job("look", { subagent_type: "Explore" })] },
    {
      calls: [
        { name: "Skill", input: { skill: "release", args: "v2" } },
        { name: "Skill", input: { skill: "lint:fix" } },
        { name: "Memory", input: { action: "add", text: "Releases need a tag." } },
      ],
    },
    bash("touch draft"),
  ),
  note: steps(search("show"), mcp("small__show", { word: "hi" }), write("note.txt", "note\n"), {
    text: "Noted.",
  }),
  look: steps(bash("cat missing"), { text: "Nothing there." }),
});

/** Prompt hooks and compaction are the calls without tools. After the compaction only the end is left. */
const script: ModelScript = (request) => {
  if (request.tools.length === 0) return { text: '{"ok": true}' };
  return textsOf(request, "user").join().includes("replaced by this summary") ? DONE : agents(request);
};

test("one task uses all of its repo's configuration", async () => {
  const audit = await startReceiver();
  const rig = await startRig({
    files: FILES,
    repo: { settings: { permissions: { ask: ["Bash(tee *)"] } } },
    script,
  });
  const { store, repo, git } = rig;
  const commit = await git.git("rev-parse", "HEAD");
  const copy = await peekCommit({ url: git.path, credential: null }, { ref: null }, ({ files }) =>
    copyPlugin(files, "lint"),
  );
  if (typeof copy === "string") throw new Error(copy);
  const plugin = {
    name: "lint",
    description: "",
    url: null,
    path: "lint",
    commit,
    entry: {},
    enabledBy: ADMIN,
  };
  await store.plugins.enable(repo.id, { ...plugin, ...copy });
  await store.teamInstructions.save(repo.teamId, "Be brief.", ADMIN);
  await store.memories.update(repo.id, { by: ADMIN }, () => "- Tests need Redis.");
  await store.hooks.create({
    name: "Audit",
    event: "PreToolUse",
    matcher: "mcp__.*",
    kind: "http",
    target: audit.url,
  });

  const task = await rig.submit({ prompt: "/ship staging" });
  // The rule asks about what the hook made of the call.
  expect(await task.approval()).toMatchObject({ input: '{"command":"tee done"}' });
  await store.commands.compact(task.id, ADMIN);
  await task.decide();
  const delivered = await task.delivered();
  expect([delivered["note.txt"], delivered.done, delivered.draft]).toEqual([
    "note\nformatted\n",
    "",
    undefined,
  ]);

  const requests = rig.model.requests.filter(({ tools }) => tools.length > 0);
  const roots = requestsOf(requests, "root");
  expect(textsOf(roots[0], "user")).toEqual([
    expect.stringMatching(
      /Be brief.*Use tabs.*No globals.*Tests need Redis.*Cuts a release.*writer: Writes notes/s,
    ),
    expect.stringMatching(/Ship to staging\.$/),
    expect.stringContaining("Mind the gap."),
  ]);
  expect(JSON.stringify(roots[0]?.body)).not.toMatch(/Keep pages small|No any|Tag \$0|mcp__small__show/);
  expect(textsOf(roots.at(-2), "tool")).toEqual([
    expect.stringMatching(/No any\..*Keep pages small\./s),
    expect.stringMatching(/^Noted\.\n\nIts worktree was merged.*note\.txt\.$/),
    "Nothing there.",
    expect.stringContaining("Tag v2."),
    expect.stringContaining("Sort the imports."),
    "The memory is saved.",
  ]);
  expect(textsOf(roots.at(-1), "user")[0]).toContain("Releases need a tag.");

  const [writer] = requestsOf(requests, "note");
  expect([writer?.system.split("\n", 1)[0], writer?.tools]).toEqual([
    "You write.",
    ["Write", "ToolSearch", "CallTool"],
  ]);
  expect(resultsOf(requests, "note")[1]).toContain('"input":{"word":"hi"}');
  expect(textsOf(requestsOf(requests, "look")[0], "user")[0]).not.toContain("Use tabs.");
  expect(audit.heard).toMatchObject([{ input: { tool_name: "mcp__small__show", agent_type: "writer" } }]);

  const runs = await task.all("hook.finished");
  expect(new Set(runs.map(({ data }) => data.event))).toEqual(new Set(HookPoint.options));
  expect(new Set(runs.map(({ data }) => `${data.kind} ${data.outcome}`))).toEqual(
    new Set(["command ok", "http ok", "prompt ok"]),
  );
  expect(runs.find(({ data }) => data.event === "SubagentStop")?.agentId).not.toBe(ROOT_AGENT);
  expect((await task.all("config.loaded"))[0]?.data.items).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ source: "docs/style.md", status: "loaded" }),
      expect.objectContaining({ source: ".claude/agents/nameless.md", status: "skipped" }),
    ]),
  );
  expect(rig.model.refusals).toEqual([]);
});
