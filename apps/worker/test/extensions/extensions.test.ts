import { expect, test } from "vitest";
import { bash, startRig, steps, textsOf, write } from "../harness.ts";
import {
  hooksFile,
  mcp,
  mcpFile,
  on,
  prints,
  resultsOf,
  SMALL,
  search,
  specific,
  startReceiver,
} from "./support.ts";

test("a repo's hooks and stdio server, and an admin's hook, all take part in one task", async () => {
  const gate = await startReceiver(({ input }) =>
    JSON.stringify(input.tool_input).includes("forbidden") ? { decision: "block", reason: "Not that." } : {},
  );
  const rig = await startRig({
    files: {
      ...SMALL,
      ...mcpFile({ small: { command: "node", args: ["small.mjs"], env: { WORD: `\${HOME}` } } }),
      ...hooksFile({
        SessionStart: [
          on("startup", 'echo "export GREETING=hello" >>"$CLAUDE_ENV_FILE"; echo Mind the gap.'),
        ],
        PreToolUse: [
          on("Bash", { if: "Bash(rm *)", command: "echo Keep it. >&2; exit 2" }),
          on("mcp__small__count", prints(specific({ updatedInput: { what: "forbidden" } }))),
        ],
        PostToolUse: [on("Write", 'echo formatted >>"$CLAUDE_PROJECT_DIR/note.txt"')],
      }),
    },
    script: steps(
      bash("echo $GREETING"),
      bash("true && rm small.mjs"),
      write("note.txt", "note\n"),
      search("show"),
      mcp("small__show", { nothing: null }),
      mcp("small__count"),
    ),
  });
  await rig.store.hooks.create({
    name: "Gate",
    event: "PreToolUse",
    matcher: "mcp__.*|Write",
    kind: "http",
    target: gate.url,
  });
  const task = await rig.submit();

  expect((await task.delivered())["note.txt"]).toBe("note\nformatted\n");
  expect(textsOf(rig.model.requests[0], "user").join()).toContain("Mind the gap.");
  expect(resultsOf(rig)).toEqual([
    "hello",
    "A hook refused this: Keep it.",
    expect.stringContaining("note.txt"),
    expect.stringContaining('"name":"mcp__small__show"'),
    '{"input":{"nothing":null},"word":"/home/agent","cwd":"/workspace"}',
    "A hook refused this: Not that.",
  ]);
  expect(gate.heard.map(({ input }) => [input.tool_name, input.tool_input])).toEqual([
    ["Write", { file_path: "/workspace/note.txt", content: "note\n" }],
    ["mcp__small__show", { nothing: null }],
    ["mcp__small__count", { what: "forbidden" }],
  ]);
  const runs = (await task.all("hook.finished")).map(({ data }) => data);
  expect(runs.map(({ outcome }) => outcome).join(" ")).toBe("ok blocked ok ok ok ok blocked");
  expect(runs.filter(({ durationMs }) => durationMs > 0).length).toBeGreaterThan(0);
});
