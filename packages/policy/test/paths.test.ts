import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createPolicy } from "../src/index.ts";
import { file, policyOf, shell } from "./support.ts";

describe("path patterns", () => {
  test.each([
    // pattern, path, covered by a deny, covered by an allow
    ["**/private.txt", "private.txt", true, true],
    ["**/private.txt", "a/b/private.txt", true, true],
    ["./.env", "app/.env", true, true],
    ["*.pem", "a/.hidden.pem", true, true],
    [".env", ".ENV", false, false],
    ["/.env", "app/.env", false, false],
    ["lib/**", "lib/a/b", true, true],
    ["lib/**", "vendor/lib/a", true, false],
    ["/lib/**", "vendor/lib/a", false, false],
    ["lib/io/**", "vendor/lib/io/a", false, false],
    ["docs/*.md", "docs/a/b.md", false, false],
    ["/src/*", "src/a", true, true],
    ["/src/*", "src/a/b", true, false],
    ["secrets/", "app/secrets/key", true, true],
    ["~/.ssh/**", "/home/agent/.ssh/id", true, true],
    ["//etc/hosts", "/etc/hosts", true, true],
    ["/etc/hosts", "/etc/hosts", false, false],
    ["**", "/workspace-other/a", false, false],
    ["#notes", "#notes", true, true],
    ["/a", "b/../a", true, true],
    ["/...", "...", true, true],
  ])("%s on %s", async (pattern, path, denies, allows) => {
    const rule = `Edit(${pattern})`;
    const action = file("Edit", path);
    expect((await policyOf({ deny: [rule] })).judge(action, "acceptEdits").decision === "deny").toBe(denies);
    expect((await policyOf({ allow: [rule] })).judge(action, "default").decision === "allow").toBe(allows);
  });
});

test("a deny or ask on a path of Write or Grep counts as one of Edit or Read", async () => {
  const policy = await policyOf({ deny: ["Write(./.env)"], ask: ["Grep(/notes/**)"] });
  const calls = [file("Write", ".env"), file("Edit", ".env"), file("Read", ".env"), file("Grep", "notes/a")];
  expect(calls.map((call) => policy.judge(call, "acceptEdits").decision)).toEqual([
    "deny",
    "deny",
    "allow",
    "ask",
  ]);
});

test("one path policy holds for Read, Grep, Glob and searches, and a read deny blocks edits", async () => {
  const policy = await policyOf({ deny: ["Read(**/private.txt)"], ask: ["Read(/notes/**)"] });
  for (const tool of ["Read", "Grep", "Glob", "Edit", "Write"]) {
    expect(policy.judge(file(tool, "private.txt"), "acceptEdits").decision).toBe("deny");
  }
  expect(policy.judge(file("Read", "notes/a"), "acceptEdits")).toMatchObject({ decision: "ask", rules: [] });
  const names = ["private.txt", "notes/a", "public.txt"];
  expect(names.filter((name) => policy.mayRead(`/workspace/${name}`))).toEqual(["public.txt"]);
});

test("a link is denied by either end, and allowed only by both", async () => {
  const policy = await policyOf({ allow: ["Edit(/src/**)"], deny: ["Read(.env)"] });
  expect(policy.judge(file("Read", "link", ".env"), "default").decision).toBe("deny");
  expect(policy.judge(file("Read", ".env", "other"), "default").decision).toBe("deny");
  expect(policy.judge(file("Edit", "src/link", "src/a"), "default").decision).toBe("allow");
  expect(policy.judge(file("Edit", "src/link", "b"), "default").rules).toEqual(["Edit(/b)"]);
  expect(policy.judge(file("Edit", "/tmp/link", "b"), "default").decision).toBe("ask");
});

test.each([
  ["Read", "/usr/lib/a", "allow", "allow", "allow"],
  ["Write", "src/a.ts", "ask", "allow", "deny"],
  ["Write", "/tmp/a", "allow", "allow", "allow"],
  ["Write", ".claude/worktrees/a/b.ts", "ask", "allow", "deny"],
  ["Write", ".claude/settings.json", "ask", "ask", "deny"],
])("%s of %s in each mode", async (tool, path, ...decisions) => {
  const policy = await policyOf();
  const modes = ["default", "acceptEdits", "dontAsk"] as const;
  expect(modes.map((mode) => policy.judge(file(tool, path), mode).decision)).toEqual(decisions);
});

test.each([".git/config", "app/.npmrc", ".Git/hooks/x", "/home/agent/.config/git/config", "/var/nightjar/a"])(
  "no rule approves a write to %s",
  async (path) => {
    const judgement = (await policyOf({ allow: ["Edit"] })).judge(file("Edit", path), "acceptEdits");
    expect(judgement).toMatchObject({ decision: "ask", rules: [] });
  },
);

test("a suggested rule covers its own file and not a neighbour", async () => {
  const bare = await policyOf();
  const name = fc.string({ minLength: 1 }).filter((text) => !/\/|^\.+$/.test(text));
  const property = fc.asyncProperty(
    name,
    fc.constantFrom("", "/home/agent/", "/opt/"),
    async (text, folder) => {
      const action = file("Write", folder + text);
      const { rules } = bare.judge(action, "default");
      expect(rules).toHaveLength(1);
      const widened = await policyOf({ allow: rules });
      expect(widened.judge(action, "default").decision).toBe("allow");
      expect(widened.judge(file("Write", `${folder}${text}x`), "default").decision).toBe("ask");
    },
  );
  await fc.assert(property, { seed: 7470, numRuns: 500 });
});

describe("layers and tool names", () => {
  test("a repo's untrusted files tighten and never loosen, and a deny anywhere wins", async () => {
    const permissions = { allow: ["Bash(make)"], ask: ["Bash(ls)"], deny: ["Bash(npm *)"] };
    const policy = await createPolicy([
      { name: "server", settings: { permissions: { allow: ["Bash(npm test)"] } }, mayLoosen: true },
      { name: "files", settings: { permissions }, mayLoosen: false },
    ]);
    const judgements = ["make", "ls", "npm test"].map((command) => policy.judge(shell(command), "default"));
    expect(judgements.map(({ decision }) => decision)).toEqual(["ask", "ask", "deny"]);
    expect(judgements[2]?.reason).toContain("Bash(npm *) in the repo's .claude/settings.json");
  });

  test("a bare deny hides a tool and those that it governs", async () => {
    const policy = await policyOf({ deny: ["Edit", "Bash(*)", "mcp__db", "Read(.env)", "Task"] });
    const tools = ["Edit", "Write", "Bash", "Read", "Agent", "mcp__db__query", "mcp__dbx__query"];
    expect(tools.filter(policy.offers)).toEqual(["Read", "mcp__dbx__query"]);
    expect(policy.judge(file("Write", "/tmp/a"), "acceptEdits").decision).toBe("deny");
  });

  test("other tools are judged by name, subject and input", async () => {
    const policy = await policyOf({
      allow: ["mcp__db__get_*"],
      deny: ["Agent(auditor)", "Agent(model:hai*)", "Skill(ship *)", "Bash(run_in_background:true)"],
    });
    const decide = (tool: string, rest = {}): string =>
      policy.judge({ kind: "other", tool, ...rest }, "default").decision;
    expect([decide("mcp__db__get_row"), decide("mcp__db__drop"), decide("TodoWrite")]).toEqual([
      "allow",
      "ask",
      "allow",
    ]);
    expect(decide("Agent", { subject: "auditor" })).toBe("deny");
    expect(decide("Agent", { subject: "writer", input: { model: "haiku" } })).toBe("deny");
    expect(decide("Agent", { subject: "writer", input: {} })).toBe("allow");
    expect(["ship", "ship now", "shipping"].map((subject) => decide("Skill", { subject }))).toEqual([
      "deny",
      "deny",
      "allow",
    ]);
    expect(policy.judge({ ...shell("ls"), input: { run_in_background: true } }, "default").decision).toBe(
      "deny",
    );
    expect(policy.judge({ kind: "other", tool: "AskUserQuestion" }, "dontAsk").decision).toBe("deny");
  });
});
