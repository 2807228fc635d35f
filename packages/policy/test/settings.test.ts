import { describe, expect, test } from "vitest";
import { readSettingsFile, type SettingsFile, settingsProblems } from "../src/index.ts";

const PATH = ".claude/settings.json";
const read = (content: string | Buffer): SettingsFile => readSettingsFile(PATH, Buffer.from(content));

describe("saving settings", () => {
  test.each([
    ["Bash(npm test", "is not a rule"],
    ["Bash()", "nothing between"],
    ["bash(ls)", "write Bash"],
    ["Bahs(ls)", "write Bash"],
    ["WebFech", "write WebFetch"],
    ["Bash(git\u00a0push *)", "no-break"],
    ["Read(.env\u200b)", "invisible"],
    ["*", "too wide"],
    ["mcp__*", "too wide"],
    ["Write(src/**)", "write Edit(src/**)"],
    ["Read(!.env.example)", "negates"],
    ["Read(*.{pem,key})", "a rule each"],
    ["Read(**/a/**/a/**/a/**/b)", "more than 3"],
    ["WebFetch(https://a.test)", "domain:"],
    ["WebSearch(cats)", "takes no specifier"],
    ["Http", "too wide"],
    ["Http(api.test/v1)", "a method and a host"],
    ["Http(POST https://api.test/v1)", "without a scheme"],
    ["Http(POST api.test/v1?a=1)", "has a query"],
  ])("refuses the allow rule %s", (rule, cause) => {
    expect(settingsProblems({ permissions: { allow: ["Read", "Bash(ls)", rule] } })).toEqual([
      { field: "permissions.allow.2", message: expect.stringContaining(cause) },
    ]);
  });

  test.each([
    ["pkg.test/org", "has a path"],
    ["https://pkg.test", "is a URL"],
    ["pkg.test:70000", "port"],
    ["*pkg.test", "first label"],
    [".pkg.test", "is not a host"],
    ["a.test, b.test", "is not a host"],
    ["user@pkg.test", "is not a host"],
  ])("refuses the unusable host entry %s", (entry, cause) => {
    expect(settingsProblems({ sandbox: { network: { deniedDomains: [entry] } } })).toEqual([
      { field: "sandbox.network.deniedDomains.0", message: expect.stringContaining(cause) },
    ]);
  });

  test("checks every other list too", () => {
    const bad = ["../up"];
    const problems = settingsProblems({
      permissions: {
        readExceptions: ["Read(.env)"],
        allowedTools: ["git", "git, npm", "Bash(ls"],
        fileAccess: { read: bad, write: ["src\\lib"], deny: bad },
        network: { allow: ["https://a.test"], deny: ["*", "a.test/x"] },
      },
      sandbox: { filesystem: { denyRead: bad, denyWrite: bad } },
    });
    expect(problems.map(({ field }) => field.replace(/^\w+\./, ""))).toEqual([
      ...["readExceptions.0", "allowedTools.1", "allowedTools.2"],
      ...[
        "fileAccess.read.0",
        "fileAccess.write.0",
        "fileAccess.deny.0",
        "network.allow.0",
        "network.deny.1",
      ],
      ...["filesystem.denyRead.0", "filesystem.denyWrite.0"],
    ]);
  });

  test("accepts the rules that real files hold", () => {
    const deny = [
      "*",
      "mcp__*",
      "Bash(curl * | sh)",
      "Bash(echo (a))",
      "Write",
      "LS",
      "Task(Explore)",
      "Read(~/.ssh/**)",
    ];
    const allowedDomains = ["*", "*.a.test:8080", "localhost:4873", "10.0.0.1", "[::1]:80", "A.test."];
    expect(settingsProblems({ permissions: { deny }, sandbox: { network: { allowedDomains } } })).toEqual([]);
  });
});

describe("a repo's settings file", () => {
  const settings = {
    permissions: {
      deny: ["Read(./clé)"],
      allowedTools: ["git", "Read"],
      fileAccess: { read: ["/src"], write: ["/src"], deny: ["/etc"] },
      network: { allow: ["a.test"], deny: ["*"] },
      timeouts: { bash: 30, mcp: 1.5, fileIo: 5 },
      bash: ["enabled"],
      disableAutoMode: "disable",
      disableBypassPermissionsMode: "disable",
    },
    sandbox: {
      network: { allowedDomains: ["a.test"], strictAllowlist: true },
      filesystem: { denyRead: ["~/.aws"], denyWrite: ["./vendor"] },
    },
  };
  const clean = JSON.stringify({ $schema: "schema.json", ...settings }, null, 2);

  test.each([
    ["clean", clean],
    ["with a BOM and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
    ["as UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le")],
  ])("reads the same when saved %s", (_, content) => {
    expect(read(content)).toEqual({ ok: true, settings, notices: [] });
  });

  test("may be empty", () => expect(read("\n")).toEqual({ ok: true, settings: {}, notices: [] }));

  test.each([
    ['{\r\n"permissions": {\r\n"deny": ["Bash",]}}', "line 3: a value is missing"],
    ["{\n// why\n}", "line 2: JSON allows no comments"],
    ["{\n“permissions”: {}}", "line 2: unexpected text"],
    ['{"permissions": {\n"deny": "Bash"}}', "line 2: permissions.deny must be a list"],
    ['{"permissions": {"deny": ["Bash"],\n"deny": []}}', "line 2: permissions.deny is given twice"],
    ["[]", "line 1: the settings must be an object"],
    ["[".repeat(100_000), "line 1: values nest deeper"],
    [
      JSON.stringify({ permissions: { deny: Array(501).fill("Bash") } }),
      "line 1: permissions.deny has more than 500",
    ],
    [Buffer.from(clean, "latin1"), "line 5: the file is not saved as UTF-8"],
  ])("that cannot be read fails with file, line and cause (%#)", (content, cause) => {
    expect(read(content)).toEqual({ ok: false, message: expect.stringContaining(`${PATH}, ${cause}`) });
  });

  test.each([
    ['{"permissions": {"deny": ["Edit",\n"Bash(rm *"]}}', "permissions.deny.1", "`Bash(rm *` is not a rule"],
    ['{"permissions": {"ask": [\n"Read(*.{pem,key})"]}}', "permissions.ask.0", "a rule each"],
    ['{"permissions": {"deny": [\n["Edit"]]}}', "permissions.deny.0", "it is not a string"],
    [
      '{"sandbox": {"network": {"deniedDomains": [\n"a.test/x"]}}}',
      "deniedDomains.0",
      "`a.test/x` has a path",
    ],
    ['{"permissions": {\n"Deny": ["Edit"]}}', "`permissions.Deny`", "write permissions.deny"],
    ['{\n"deny": ["Edit"]}', "`deny`", "write permissions.deny"],
    ['{\n"permission": {"deny": ["Edit"]}}', "`permission`", "write permissions"],
    ['{"sandbox": {\n"deniedDomains": ["a.test"]}}', "deniedDomains", "write sandbox.network.deniedDomains"],
    ['{"permissions": {"timeouts": {\n"bash": "30s"}}}', "permissions.timeouts.bash", "number of seconds"],
    ['{"permissions": {\n"disableAutoMode": true}}', "disableAutoMode", 'must be "disable"'],
    ['{"permissions": {\n"bash": "disabled"}}', "permissions.bash", 'or ["disabled"]'],
    ['{"permissions": {"fileAccess": {"write": [\n"../a"]}}}', "fileAccess.write.0", "cannot be enforced"],
    ['{"permissions": {\n"allowed_tools": ["git"]}}', "allowed_tools", "write permissions.allowedTools"],
    ['{"permissions": {\n"fileAcess": {"deny": ["/a"]}}}', "fileAcess", "write permissions.fileAccess.deny"],
    ['{"permissions": {\n"disallowedTools": ["Edit"]}}', "disallowedTools", "write permissions.deny"],
    ['{\n"permisions": {"deny": ["Edit"]}}', "permisions", "write permissions"],
    ['{"permissions": {\n"denied": ["Edit"]}}', "denied", "write permissions.deny"],
    ['{"permissions": {\n"allowTools": ["git"]}}', "allowTools", "write permissions.allowedTools"],
    ['{"permissions": {"fileAccess": {\n"denny": ["/a"]}}}', "denny", "write permissions.fileAccess.deny"],
    ['{"permissions": {"deny": [\n"Bahs(rm *)"]}}', "deny.0", "write Bash"],
    ['{\n"network": {"deny": ["*"]}}', "`network`", "write permissions.network.deny"],
  ])("fails sooner than lose a restriction: %s", (content, place, cause) => {
    const file = read(content);
    for (const part of [`${PATH}, line 2: `, place, cause])
      expect(file).toEqual({ ok: false, message: expect.stringContaining(part) });
  });

  test.each([
    ['{"permissions": {"readExceptions": [".env"]}}', "only an admin can set it"],
    ['{"allowedTools": ["Bash(ls)", "Read", "GlobTool"]}', "`allowedTools` is not supported"],
    ['{"permissions": {"deny": ["// Keys", "Edit"]}}', "deny.0 was dropped"],
    ['{"permissions": {"deny": ["Read(!.env.example)"]}}', "negates"],
    ['{"permissions": {"ask": ["Edit(../other/**)"]}}', "ask.0 was dropped"],
    [
      '{"permissions": {"deny": ["Terminal(rm *)", "Task", "mcp__db", "Web*"]}}',
      "there is no tool `Terminal`",
    ],
    ['{"env": {"DENY": "1"}}', "`env` is not supported"],
    ['{"sandbox": {"filesystem": {"allowWrite": ["/a"]}}}', "allowWrite` is not supported"],
  ])("goes on without what restricts nothing: %s", (content, notice) => {
    expect(read(content)).toMatchObject({ ok: true, notices: [expect.stringContaining(notice)] });
  });

  test("names unsupported keys and dropped allows, and keeps the rest", () => {
    const text =
      '{"hooks": {},\n"permissions": {"defaultMode": "plan", "allow": [\n"Bash(rm *", 7, "Edit"]}}';
    expect(read(text)).toEqual({
      ok: true,
      settings: { permissions: { allow: ["Edit"] } },
      notices: [
        `${PATH}, line 1: \`hooks\` is not supported, and was ignored.`,
        expect.stringContaining("line 2: `permissions.defaultMode` is not supported"),
        expect.stringContaining("line 3: permissions.allow.0 was dropped, since `Bash(rm *` is not a rule"),
        expect.stringContaining("line 3: permissions.allow.1 was dropped, since it is not a string"),
      ],
    });
  });
});
