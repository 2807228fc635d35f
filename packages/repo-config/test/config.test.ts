import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  type AgentConfig,
  ContextWriter,
  carryOver,
  copyPlugin,
  type EnabledPlugin,
  findPlugins,
  findSkill,
  invoke,
  readPolicyFiles,
  type Skill,
  withEntry,
  withReplaced,
} from "../src/index.ts";
import { type Files, load, md, skipped, sourceOf } from "./support.ts";

const json = JSON.stringify;
const sources = ({ instructions }: AgentConfig) => instructions.map(({ source }) => source);

function touching(config: AgentConfig, path: string): string[] {
  const writer = new ContextWriter(config, 10_000);
  writer.addInstructions(path);
  writer.addSkills(path, 10_000);
  return writer.items.map(({ name }) => name);
}

async function skillOf(text: string): Promise<Skill> {
  return (await load({ ".claude/skills/ship/SKILL.md": text })).skills[0] as Skill;
}

test("a repo with no configuration has no file read, and nothing to say", async () => {
  const reads: string[][] = [];
  const config = await load({}, { files: sourceOf({ "README.md": "Hello", "src/a.ts": "" }, reads) });
  expect([reads, config.items, new ContextWriter(config, 1000).text]).toEqual([[], [], ""]);
});

describe("instructions", () => {
  test("imports follow their file, four hops deep, and code and mentions are none", async () => {
    const config = await load({
      "CLAUDE.md":
        "See @docs/1.md, ask @admin, use `@code.md`.\n```\n@fenced.md\n```\n<!-- @note.md -->\n@gone.md @~/.claude/own.md",
      ...Object.fromEntries(
        [1, 2, 3, 4, 5].map((n) => [`docs/${n}.md`, `Part ${n} (@${n + 1}.md) @../CLAUDE.md`]),
      ),
      ...{ "code.md": "No", "fenced.md": "No", "note.md": "No", "AGENTS.md": "Agents" },
    });
    expect(sources(config)).toEqual([
      "CLAUDE.md",
      "docs/1.md",
      "docs/2.md",
      "docs/3.md",
      "docs/4.md",
      "AGENTS.md",
    ]);
    expect(config.items.slice(0, 6).map(({ name }) => name)).toEqual(sources(config));
    expect(config.instructions[0]?.text).not.toContain("note.md");
    expect(skipped(config)).toEqual({
      "docs/5.md": "It is more than 4 imports away.",
      "gone.md": "There is no such file.",
      "~/.claude/own.md": "It leads outside the repo.",
    });
  });

  test("a denied file gets in by no import, link or linked folder", async () => {
    const files = {
      ...{
        "private/keys.md": "CANARY",
        "private/SKILL.md": "CANARY",
        "CLAUDE.md": "@private/keys.md @alias/keys.md",
      },
      ...{ alias: { link: "private" }, "AGENTS.md": { link: "private/keys.md" } },
      ...{ ".claude/rules": { link: "../private" }, ".claude/skills/s": { link: "../../private" } },
    };
    const config = await load(files, { mayRead: (path) => !path.startsWith("private/") });
    expect(json(config)).not.toContain("CANARY");
    expect(Object.values(skipped(config))).toEqual(Array(6).fill("A Read deny rule hides it."));
  });

  test("links count once, and bad ones and bad files hide no other", async () => {
    const config = await load({
      ...{ "AGENTS.md": "Use tabs.", "CLAUDE.md": { link: "AGENTS.md" }, ".claude/rules/good.md": "Good." },
      ".claude/rules/up": { link: "." },
      ".claude/rules/self.md": { link: "self.md" },
      ".claude/rules/out.md": { link: "/etc/passwd" },
      ".claude/rules/broken.md": { link: "nothing.md" },
      ".claude/rules/binary.md": new Uint8Array([65, 0, 1]),
      ".claude/rules/huge.md": "x".repeat(1024 * 1024 + 1),
      ".claude/rules/open.md": "---\npaths: a\nText",
    });
    expect(sources(config)).toEqual(["CLAUDE.md", ".claude/rules/good.md"]);
    expect(skipped(config)).toEqual({
      "AGENTS.md": "It is the same as CLAUDE.md.",
      ".claude/rules/up": "It links to a folder above it.",
      ".claude/rules/self.md": "Its links go round in a circle.",
      ".claude/rules/out.md": "It leads outside the repo.",
      ".claude/rules/broken.md": "Its link is broken.",
      ".claude/rules/binary.md": "It is not a text file.",
      ".claude/rules/huge.md": expect.stringContaining("over 1 MiB"),
      ".claude/rules/open.md": "Its front matter has no closing line of three dashes.",
    });
  });

  test("each link to a file counts towards what is read in all", async () => {
    const links = Array.from({ length: 40 }, (_, n) => [
      `.claude/commands/c${n}.md`,
      { link: "../../big.md" },
    ]);
    const config = await load({ "big.md": "x".repeat(1024 * 1024), ...Object.fromEntries(links) });
    expect(config.skills).toHaveLength(32);
    expect(Object.values(skipped(config))).toEqual(Array(8).fill(expect.stringContaining("past the 32 MiB")));
  });

  test("a linked folder need not hold every file", async () => {
    const files = { ".claude": { link: "shared" }, "shared/rules/a.md": "Shared" };
    const config = await load(files);
    expect([sources(config), skipped(config)]).toEqual([[".claude/rules/a.md"], {}]);
    expect(await readPolicyFiles(sourceOf(files))).toEqual({ ok: true, settings: [], notices: [] });
  });

  test("nested files, rules and skills wait for a path that they cover", async () => {
    const config = await load({
      ...{ "web/CLAUDE.md": "Web @../shared.md", "shared.md": "Shared", "web/ui/AGENTS.md": "UI" },
      ".claude/rules/api.md": md('paths: ["api/**/*.{ts,js}", "!api/gen/**"]', "API"),
      ".claude/rules/top.md": md("paths: *.md, app/(shop)/", "Top"),
      "web/.claude/skills/build/SKILL.md": "Build it.",
      ...{
        "vendor/CLAUDE.md": "Theirs",
        ".claude/settings.json": json({ claudeMdExcludes: "**/vendor/**" }),
      },
    });
    expect(touching(config, "web/ui/a.ts")).toEqual([
      "web/CLAUDE.md",
      "shared.md",
      "web/ui/AGENTS.md",
      "build",
    ]);
    for (const path of ["api/v1/a.ts", "api/a.js"])
      expect(touching(config, path)).toEqual([".claude/rules/api.md"]);
    for (const path of ["a.md", "app/(shop)/a.ts"])
      expect(touching(config, path)).toEqual([".claude/rules/top.md"]);
    for (const path of ["api/gen/a.ts", "docs/a.md", "website/a.ts", "vendor/a.ts"])
      expect(touching(config, path)).toEqual([]);
  });

  test("what does not fit is cut, or named for the model to read", async () => {
    const writer = new ContextWriter(await load({ "CLAUDE.md": "x".repeat(500), "AGENTS.md": "More" }), 100);
    writer.addInstructions(null);
    expect(writer.text).toMatch(/\nx{100}\n\[Cut short: read CLAUDE.md.*Read them: AGENTS.md$/s);
    expect(writer.allItems.map(({ name, status }) => `${name} ${status}`)).toEqual([
      "CLAUDE.md loaded",
      "AGENTS.md skipped",
    ]);
  });
});

describe("files as people save them", () => {
  const CLEAN = md(
    'description: "Use when: shipping"\nargument-hint: "[env] [tag]"\nallowed-tools: ["Bash(git add *)", "Read"]\ndisable-model-invocation: true',
    "One.\n\nTwo.",
  );
  test.each<[string, string | Uint8Array]>([
    ["CRLF and a BOM", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
    ["blank lines and spaces", `\n${CLEAN.replaceAll("---\n", "--- \n\n")}`],
    ["no quotes", CLEAN.replace(/\["(.*)", "Read"\]/, "$1, Read").replaceAll('"', "")],
    ["spaces between tools", CLEAN.replace(/\["(.*)", "Read"\]/, "$1 Read")],
    ["a list under a tab", CLEAN.replace(/ \["(.*)", "Read"\]/, "\n\t- $1\n\t- Read")],
    [
      "other spellings",
      CLEAN.replace("allowed-tools", "allowed_tools")
        .replace("description", "Description")
        .replace("true", "Yes"),
    ],
    [
      "a wrapped description",
      CLEAN.replace('"Use when: shipping"', "Use\nwhen: shipping: ")
        .replace("shipping: ", "shipping")
        .replace('"[env] [tag]"', "[env] [tag]"),
    ],
  ])("%s", async (_name, text) => {
    const config = await load({ ".claude/commands/ship.md": text });
    expect(config).toEqual(await load({ ".claude/commands/ship.md": CLEAN }));
    expect(config.skills).toMatchObject([
      {
        description: "Use when: shipping",
        argumentHint: "[env] [tag]",
        allowedTools: ["Bash(git add *)", "Read"],
        forModel: false,
      },
    ]);
  });

  test("whatever a file holds, it is listed, and its neighbour loads", async () => {
    const pieces = [
      "---\n",
      "name: ",
      "description: ",
      "paths: ",
      "tools: ",
      "[",
      "{",
      "*a",
      "&a ",
      ": ",
      "\n",
      "- ",
      '"',
      "@",
      "```",
      "!(",
      "\\",
      "__proto__",
    ];
    const text = fc.string({
      unit: fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 2 })),
      size: "medium",
    });
    const paths = [
      ".claude/rules/a.md",
      ".claude/agents/a.md",
      ".claude/skills/a/SKILL.md",
      ".claude/settings.json",
    ];
    const property = fc.asyncProperty(text, async (front) => {
      const config = await load({
        ...Object.fromEntries(paths.map((path) => [path, md(front)])),
        "AGENTS.md": "Fine",
      });
      expect(config.items.map(({ source }) => source)).toEqual(expect.arrayContaining(paths));
      expect(sources(config)).toContain("AGENTS.md");
      touching(config, "src/a.ts");
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe("skills and agents", () => {
  test("names, rivals, trust and unsupported fields", async () => {
    const config = await load(
      {
        ".claude/skills/ship/SKILL.md": md(
          "allowed-tools: Bash\nmodel: opus\nlicense: MIT",
          "# Ship\n\nShips it.",
        ),
        ...{ ".claude/skills/ship/examples/SKILL.md": "An example.", ".claude/skills/notes.txt": "" },
        ...{ ".claude/commands/ship.md": "Rival.", ".claude/commands/git/tag.md": "Tag." },
        "web/.claude/skills/ship/SKILL.md": "Web's.",
        ...{ ".claude/output-styles/terse.md": "", ".cursorrules": "", "web/.mcp.json": "{}" },
      },
      { trusted: false },
    );
    expect(config.skills.map(({ name }) => name)).toEqual(["ship", "git:tag", "web:ship"]);
    expect(config.skills[0]).toMatchObject({ description: "Ship: Ships it.", allowedTools: [] });
    expect(findSkill(config.skills, "/tag")?.name).toBe("git:tag");
    expect(config.items.find(({ name }) => name === "ship")?.notes).toEqual([
      "Its allowed-tools count only once an admin marks the repo trusted.",
      "Not supported, and ignored: model.",
    ]);
    expect(Object.keys(skipped(config))).toEqual([
      ".claude/skills/notes.txt",
      "ship",
      ".claude/output-styles",
      ".cursorrules",
      "web/.mcp.json",
    ]);
  });

  test.each([
    ["name: ship", []],
    ["name: deploy", ["It is named after its folder, not by its name field."]],
    ["agent: Explore", ["Its agent counts only with `context: fork`."]],
    ["agent: Explore\ncontext: fork", []],
  ])("a skill with %j says what of that is unused", async (front, notes) => {
    const { items } = await load({ ".claude/skills/ship/SKILL.md": md(front) });
    expect(items).toMatchObject([{ name: "ship", notes }]);
  });

  test("a hundred skills share the list's budget, and all keep their names", async () => {
    const files = Array.from({ length: 100 }, (_, n) => [
      `.claude/skills/s${n}/SKILL.md`,
      md(`description: ${"word ".repeat(99)}`),
    ]);
    const reads: string[][] = [];
    const writer = new ContextWriter(
      await load({}, { files: sourceOf(Object.fromEntries(files), reads) }),
      100_000,
    );
    writer.addSkills(null, 8000);
    expect(writer.text.match(/^- s\d+: word/gm)).toHaveLength(100);
    expect(writer.text.length).toBeLessThan(8100);
    expect(reads).toHaveLength(1);
  });

  test.each([
    ["$ARGUMENTS|$0|$ARGUMENTS[1]|$2|\\$1|$HOME", 'a "b c"', 'a "b c"|a|b c|$2|$1|$HOME'],
    [`$env|$tag|\${CLAUDE_SKILL_DIR}|\${CLAUDE_SESSION_ID}`, "", "||/workspace/.claude/skills/ship|id"],
    ["$env", "it's $1", "it's\n\nARGUMENTS: it's $1"],
    ["$ARGUMENTS", "!`id` $&", "!`id` $&"],
    ["A !`git log $0` b!`no`\n```!\nls\npwd\n```\n$ARGUMENTS", "v1", "A <git log v1> b!`no`\n<ls\npwd>\nv1"],
    ["!`git log $0`", "v1;id", 'It puts its arguments into a command, so they cannot hold ";".'],
  ])("%j with %j", async (body, args, expected) => {
    const parts = invoke(await skillOf(md("arguments: env tag", body)), args, "id");
    const shown =
      typeof parts === "string"
        ? parts
        : parts.map((part) => ("text" in part ? part.text : `<${part.command}>`)).join("");
    expect(shown).toBe(expected);
  });

  test.each([
    ["backticks", `${"`".repeat(500_000)}${"x".repeat(500_000)}\``],
    ["tildes", `${"~".repeat(500_000)}${"x".repeat(500_000)}\u2028\nCode\n${"~".repeat(10)}`],
  ])("a very long line of %s is text like any other", async (_name, body) => {
    const parts = invoke(await skillOf(md("description: Long", body)), "", "id");
    expect(json(parts) === json([{ text: body }])).toBe(true);
  });

  test("an agent's description may run on over lines that look like keys", async () => {
    const front =
      'name: auditor\ndescription: Audits. Examples: one\nuser: "Check"\ntools: Read, Task, Bash(git *)\nmodel: haiku\nmaxTurns: many\nskills: gone';
    const config = await load({ ".claude/agents/a.md": md(front), ".claude/agents/README.md": "# Agents" });
    expect(config.agents).toMatchObject([
      {
        name: "auditor",
        description: 'Audits. Examples: one user: "Check"',
        tools: ["Read", "Agent", "Bash"],
        model: "haiku",
        prompt: "Body.",
      },
    ]);
    expect(config.items.find(({ name }) => name === "auditor")?.notes).toHaveLength(3);
    expect(skipped(config)).toEqual({ ".claude/agents/README.md": "Its front matter has no description." });
  });
});

describe("hooks, servers and plugins", () => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "./stop.sh" }] }] };
  const MARKET: Files = {
    ".claude-plugin/marketplace.json": json({
      name: "team",
      plugins: [
        { name: "lint", source: "./plugins/lint" },
        {
          name: "far",
          source: { source: "git-subdir", url: "team/tools", path: "./far", ref: "v1", sha: "abc" },
        },
        { name: "packed", source: { source: "npm", package: "x" } },
        { name: "escape", source: "../elsewhere" },
      ],
    }),
    "plugins/lint/.claude-plugin/plugin.json": json({
      name: "lint",
      version: "1.0",
      commands: ["./cmd", "../up"],
      hooks: "./hooks/hooks.json",
    }),
    "plugins/lint/cmd/fix.md": `Run \${CLAUDE_PLUGIN_ROOT}/bin/fix`,
    "plugins/lint/skills/style": { link: "../../../shared/style" },
    "shared/style/SKILL.md": "Style.",
    "plugins/lint/agents/picky.md": md("description: Picky"),
    "plugins/lint/hooks/hooks.json": json({ description: "Lints", hooks }),
    "plugins/lint/.mcp.json": json({ db: { command: "db" } }),
    ...{ "plugins/lint/bin/fix": "", "plugins/lint/.lsp.json": "{}" },
  };

  async function enable(folder: string): Promise<EnabledPlugin> {
    const copy = await copyPlugin(sourceOf(MARKET), folder);
    if (typeof copy === "string") throw new Error(copy);
    const read = async (paths: string[]) =>
      new Map(copy.files.flatMap(({ path, bytes }) => (paths.includes(path) ? [[path, bytes]] : [])));
    return { name: "lint", url: null, commit: "c".repeat(40), entry: {}, files: copy.files, read };
  }

  test("settings switch entries off, and each is still listed", async () => {
    const settings = {
      hooks,
      disableAllHooks: true,
      disabledMcpjsonServers: "off",
      enabledPlugins: { "lint@team": true },
    };
    const config = await load({
      ".claude/settings.json": json(settings),
      ".mcp.json":
        '{"mcpServers": {"on": {"command": "a"}, "off": {"command": "b"}, "bad": {},}} // a comment',
    });
    expect([config.hooks, config.mcpServers.map(({ name }) => name)]).toEqual([[], ["on"]]);
    expect(Object.keys(skipped(config))).toEqual(["Stop: ./stop.sh", "bad", "off", "lint@team"]);
  });

  test("all that a settings file loses is on its item", async () => {
    const permissions = { allow: ["Edit:*", "Bash(ls)"], defaultMode: "acceptEdits" };
    const settings = { env: {}, permissions, autoMemoryEnabled: "maybe", enabledMcpjsonServers: ["db"] };
    const { items } = await load({ ".claude/settings.local.json": json(settings) }, { trusted: false });
    expect(items[0]?.notes).toEqual([
      "Not supported, and ignored: env.",
      "autoMemoryEnabled must be true or false, and is ignored.",
      expect.stringContaining("enabledMcpjsonServers changes nothing"),
      expect.stringMatching(/^Line 1: permissions.allow.0 was dropped, since `Edit:\*`/),
      "Line 1: `permissions.defaultMode` is not supported, and was ignored.",
      expect.stringContaining("once an admin marks the repo trusted"),
    ]);
  });

  test("an untrusted repo hears that its allowedTools allow nothing", async () => {
    const settings = { permissions: { allowedTools: ["Bash(npm test)"] } };
    const { items } = await load({ ".claude/settings.json": json(settings) }, { trusted: false });
    expect(items[0]?.notes).toEqual([expect.stringContaining("once an admin marks the repo trusted")]);
  });

  test.each([
    ["tools: '*'", undefined, undefined],
    ["disallowedTools: '*'", undefined, ["*"]],
    ["disallowedTools: All tools", undefined, ["*"]],
    ["tools: inherit\ndisallowedTools: inherit", undefined, undefined],
  ])("a subagent with %j is granted, or loses, every tool", async (front, tools, disallowedTools) => {
    const { agents } = await load({ ".claude/agents/a.md": md(`description: A\n${front}`) });
    expect(agents).toMatchObject([{ tools, disallowedTools }]);
  });

  test.each([
    ["PreToolUse", "Task|Edit|mcp__db__get", []],
    ["PreToolUse", "Web(Fetch|Search)|Bash(.*)", []],
    ["PreToolUse", "bash|mcp__db", ["bash names no tool: write Bash.", "write mcp__db__.*"]],
    ["PostToolUse", "Edit|Bash(git push *)", ["Bash(git push *) never matches"]],
    ["SessionStart", "startup|clear", ["clear never matches"]],
    ["SubagentStop", "reviewer", []],
  ])("a hook at %s on %s loads, and what cannot match is named", async (event, matcher, notes) => {
    const settings = { hooks: { [event]: { matcher, hooks: "true" } } };
    const { items } = await load({ ".claude/settings.json": json(settings) });
    expect(items[0]).toMatchObject({
      status: "loaded",
      notes: notes.map((note) => expect.stringContaining(note)),
    });
  });

  test("an agent's tools that there are not, and its colour, are named", async () => {
    const front = "description: Reviews\ntools: Read, Wrte, Web*, mcp__db\ncolor: red";
    expect((await load({ ".claude/agents/a.md": md(front) })).items[0]?.notes).toEqual([
      "In its tools, Wrte names no tool: write Write, if that is meant.",
      "Not supported, and ignored: color.",
    ]);
  });

  test.each([
    [{ ".claude/settings.json": { link: "gone.json" } }, "Its link is broken."],
    [{ ".claude": { link: "gone" } }, "Its link is broken."],
    [{ ".claude": { link: "x/".repeat(100_000) } }, "Its link is broken."],
    [{ ".claude": { link: "../shared" } }, "It leads outside the repo."],
  ])("settings that cannot be reached are a failure (%#)", async (files, why) => {
    const message = `.claude/settings.json cannot be read. ${why}`;
    expect(await readPolicyFiles(sourceOf(files))).toEqual({ ok: false, message });
  });

  test("settings in a submodule are a failure", async () => {
    const read = await readPolicyFiles({ ...sourceOf({}), kinds: new Map([[".claude", "submodule"]]) });
    expect(read).toEqual({ ok: false, message: expect.stringContaining("in a submodule") });
  });

  test("a plugin is copied whole or not at all, and a namesake is reported", async () => {
    const files = sourceOf({
      ...MARKET,
      "plugins/lint/skills/gone": { link: "nothing" },
      "other/.claude-plugin/plugin.json": json({ name: "lint" }),
    });
    expect(await copyPlugin(files, "plugins/lint")).toBe(
      "plugins/lint/skills/gone cannot be copied. Its link is broken.",
    );
    expect((await findPlugins(files, null)).problems).toEqual([
      "lint at other is left out, since an earlier plugin has its name.",
    ]);
  });

  test("a marketplace's entries are offered, or say why they cannot be", async () => {
    expect((await findPlugins(sourceOf(MARKET), null)).plugins).toMatchObject([
      { name: "lint", marketplace: "team", url: null, path: "plugins/lint", problem: null },
      { name: "far", url: "https://github.com/team/tools.git", ref: "abc", path: "far", problem: null },
      { name: "packed", problem: 'Only plugins in git are supported, and its source is "npm".' },
      { name: "escape", problem: "Its source leads outside the repo." },
    ]);
  });

  test("a plugin's unknown key is listed, and one that describes it is not", async () => {
    const plugin = await enable("plugins/lint");
    const entry = { mcpServer: "./db.json", repository: "team/tools", keywords: ["lint"] };
    const config = await load({}, { plugins: [{ ...plugin, entry }] });
    expect(Object.keys(skipped(config)).sort()).toEqual([".lsp.json", "commands: ../up", "mcpServer"]);
  });

  test("a plugin's parts carry its name and its folder, and a Read deny holds for the repo's own", async () => {
    const plugins = [await enable("plugins/lint")];
    const root = "/var/nightjar/plugins/lint/root";
    const config = await load({}, { plugins });
    expect(config).toMatchObject({
      skills: [{ name: "lint:style" }, { name: "lint:fix", body: `Run ${root}/bin/fix` }],
      agents: [{ name: "lint:picky" }],
      hooks: [{ event: "Stop", source: { pluginRoot: root } }],
      mcpServers: [{ name: "plugin_lint_db" }],
      programFolders: [`${root}/bin`],
    });
    expect(skipped(config)).toEqual({
      "commands: ../up": "It leads outside the plugin.",
      ".lsp.json": "It is not supported.",
    });
    const denied = await load({}, { plugins, mayRead: (path) => !path.startsWith("shared/") });
    expect(skipped(denied)["lint:style"]).toBe("A Read deny rule hides it.");
  });
});

describe("memory", () => {
  test("notes are added once, replaced and removed", () => {
    expect(withEntry(withEntry(withEntry("", "One"), "Two\nlines"), "One")).toBe("- One\n- Two\n  lines");
    const replacing = (old: string, text: string) => withReplaced("- a1\n- b1\n- c", old, text);
    expect([
      replacing("b1", "$&"),
      replacing("b1", ""),
      replacing("- c", ""),
      replacing("1", ""),
      replacing("z", ""),
    ]).toEqual(["- a1\n- $&\n- c", "- a1\n- c", "- a1\n- b1", null, null]);
  });

  test("only the first 200 lines load", async () => {
    const writer = new ContextWriter(await load({}), 100_000);
    writer.addMemory(Array.from({ length: 230 }, (_, n) => `- ${n + 1}`).join("\n"), 100_000);
    expect(writer.text).toMatch(/\n- 200\n\[30 more lines/);
  });

  test("an edit carried over keeps every line that either side added, unless both changed one", () => {
    const side = fc.array(fc.constantFrom("keep", "keep", "keep", "drop", "add"), {
      minLength: 6,
      maxLength: 6,
    });
    const base = ["0", "1", "2", "3", "4", "5"];
    const edit = (ways: string[], mark: string) =>
      base.flatMap((line, n) => (ways[n] === "drop" ? [] : ways[n] === "add" ? [line, mark + line] : [line]));
    const property = fc.property(side, side, (mine, theirs) => {
      const [edited, current] = [edit(mine, "m"), edit(theirs, "t")];
      fc.pre(edited.join() !== current.join());
      const merged = carryOver(base.join("\n"), edited.join("\n"), current.join("\n"));
      if (base.some((_, n) => mine[n] === "drop" && theirs[n] === "drop"))
        return void expect(merged).toBeNull();
      const expected = new Set(
        [...edited, ...current].filter(
          (line) => line.length > 1 || (edited.includes(line) && current.includes(line)),
        ),
      );
      expect(merged?.split("\n").filter(Boolean).sort()).toEqual([...expected].sort());
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
