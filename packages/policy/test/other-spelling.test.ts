import { Mode } from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Policy } from "../src/index.ts";
import { decide, file, layered, policyOf, shell } from "./support.ts";

describe("allowedTools", () => {
  const rules = { allowedTools: ["git", "go test", "./gradlew", "Bash(npm test)"] };

  test.each([
    "git commit -m a",
    "cd app && git add . && echo ok",
    "go test ./...",
    "./gradlew a",
    "npm test",
  ])("runs %j without approval", async (command) =>
    expect(await decide(command, "dontAsk", rules)).toBe("allow"),
  );

  test.each([
    "ls",
    "git log | head",
    "echo $(id)",
    "./git log",
    "go run .",
    "npm ci",
    "$x",
    'eval "$x"',
    "git 'a",
  ])("refuses %j in every mode, whatever is allowed", async (command) => {
    const policy = await policyOf({ ...rules, allow: ["Bash"] });
    const rule = { text: "allowedTools: [git, go test, ./gradlew, Bash(npm test)]", layer: "repo" };
    for (const mode of Mode.options) {
      expect(policy.judge(shell(command), mode)).toMatchObject({ decision: "deny", rule });
    }
  });

  test("a list of rules alone allows, and restricts nothing", async () => {
    const policy = await policyOf({ allowedTools: ["Bash(npm test)", "Edit", "TodoRead"] });
    const calls = [shell("npm test"), file("Edit", "a"), shell("make")];
    expect(calls.map((call) => policy.judge(call, "default").decision)).toEqual(["allow", "allow", "ask"]);
  });

  test("a program must be in every layer's list", async () => {
    const policy = await layered({
      repo: { permissions: { allowedTools: ["git", "make"] } },
      task: { permissions: { allowedTools: ["git", "curl"] } },
    });
    const runs = (command: string): boolean =>
      policy.judge(shell(command), "acceptEdits").decision === "allow";
    expect(["/usr/bin/git log", "make", "curl", "git push -f"].filter(runs)).toEqual(["/usr/bin/git log"]);
  });
});

describe("fileAccess", () => {
  const accessOf = (policy: Policy, path: string): string =>
    (["read", "edit"] as const).filter((access) => policy.denying(access, path) === null).join(" ");
  const confined = { fileAccess: { read: ["/docs", "*.md"], write: ["/src/app", "./out"] } };

  test.each([
    ["/workspace/src/app/a.ts", "read edit"],
    ["/src/app/a.ts", "read edit"],
    ["/workspace/out/a", "read edit"],
    ["/workspace/docs/a", "read"],
    ["/workspace/lib/README.md", "read"],
    ["/workspace/lib/out/a", ""],
    ["/workspace/src/other.ts", ""],
    ["/workspace/node_modules/a/index.js", "read"],
    ["/workspace/package.json", "read"],
    ["/workspace/lib/package.json", ""],
    ["/workspace/.git/index", "read edit"],
    ["/usr/lib/libc.so", "read"],
    ["/tmp/a", "read edit"],
    ["/home/agent/.npm/a", "read edit"],
    ["/srv/a", ""],
  ])("lists confine %s to %j", async (path, access) => {
    const policy = await policyOf(confined);
    expect(accessOf(policy, path)).toBe(access);
    expect(policy.mayRead(path)).toBe(access !== "");
    const runs = (tool: string): boolean =>
      policy.judge(file(tool, path), "bypassPermissions").decision === "allow";
    expect(["Read", "Edit"].filter(runs).join(" ").toLowerCase()).toBe(access);
  });

  test.each([
    ["grep -r x . > /tmp/found", "allow"],
    ["mkdir -p src/app/a && cp docs/a src/app/", "allow"],
    ['cat "$f" * 2> /dev/null', "allow"],
    ["cd src/app; echo a > b", "allow"],
    ["cat lib/a.ts", "deny"],
    ["echo a > docs/a", "deny"],
    ["rm -r lib", "deny"],
  ])("lists reach commands: %j", async (command, decision) => {
    expect(await decide(command, "acceptEdits", confined)).toBe(decision);
  });

  test("an empty write list leaves the workspace read-only", async () => {
    expect(accessOf(await policyOf({ fileAccess: { write: [] } }), "/workspace/a")).toBe("read");
  });

  test("a deny matches under both roots, and leaves programs their toolchains", async () => {
    const policy = await policyOf({ fileAccess: { deny: ["/etc", "/usr", "/lib", "~/.aws"] } });
    const hidden = [
      "/workspace/etc/a",
      "/workspace/lib/a",
      "/etc/shadow",
      "/etc/app/a",
      "/home/agent/.aws/a",
    ];
    const kept = [
      "/workspace/a/etc/a",
      "/etc",
      "/etc/ssl/certs/a",
      "/etc/passwd",
      "/etc/ld.so.cache",
      "/lib/a",
    ];
    expect([...hidden, ...kept].filter((path) => policy.denying("read", path))).toEqual(hidden);
    expect(policy.deniedRoots).toEqual(["/etc", "/home/agent/.aws"]);
    expect(policy.judge(shell("cat /etc/passwd"), "acceptEdits").rule).toEqual({
      text: "/etc",
      layer: "repo",
    });
  });

  test("a deny of /home or /tmp leaves programs their caches", async () => {
    const policy = await policyOf({ fileAccess: { deny: ["/home", "/tmp", "~/.aws"] } });
    const usable = ["/home", "/home/agent/.npm/a", "/tmp/a"];
    const denied = ["/home/agent/.aws/a", "/home/agent/notes", "/workspace/tmp/a"];
    expect([...usable, ...denied].filter((path) => accessOf(policy, path) === "read edit")).toEqual(usable);
  });

  test("under sandbox.filesystem, /x is absolute", async () => {
    const filesystem = { denyRead: ["/srv/keys", "./private"], denyWrite: ["/srv", "/workspace/vendor"] };
    const policy = await layered({ files: { sandbox: { filesystem } } });
    const paths = [
      "/srv/keys/a",
      "/workspace/srv/keys/a",
      "/workspace/private/a",
      "/srv/a",
      "/workspace/vendor/a",
    ];
    expect(paths.map((path) => accessOf(policy, path))).toEqual(["", "read edit", "", "read", "read"]);
    expect(policy.deniedRoots).toEqual(["/home/agent/.ssh", "/srv"]);
  });

  test("a pattern from the root sends nobody through the toolchains", async () => {
    const { deniedRoots } = await policyOf({ deny: ["Read(//**/*.secret)"] });
    expect(deniedRoots).toContain("/home");
    expect(deniedRoots.filter((root) => ["/", "/usr", "/proc"].includes(root))).toEqual([]);
  });
});

describe("network", () => {
  const closed = { permissions: { network: { allow: ["a.test"], deny: ["*", "bad.b.test"] } } };
  const lists = { sandbox: { network: { allowedDomains: ["*.b.test"] } } };
  const decisions = (policy: Policy): string =>
    ["a.test", "x.b.test", "bad.b.test", "c.test"]
      .map((host) => policy.judgeHost(host, 443).decision)
      .join(" ");

  test("denying * refuses all that is not allowed", async () => {
    const policy = await layered({ server: closed, repo: lists });
    expect(decisions(policy)).toBe("allow allow deny deny");
    expect(["a.test", "c.test"].map((host) => policy.judgeHost(host, 443).rule)).toEqual([
      { text: "a.test", layer: "server" },
      { text: "network.deny: [*]", layer: "server" },
    ]);
  });

  test("so does strictAllowlist", async () => {
    const files = { sandbox: { network: { strictAllowlist: true } } };
    expect(decisions(await layered({ repo: lists, files }))).toBe("deny allow allow deny");
  });

  test("a task cannot open what an admin or the repo's files closed", async () => {
    expect(decisions(await layered({ repo: closed, task: lists }))).toBe("allow deny deny deny");
    const task = { permissions: { network: { allow: ["*"] } } };
    expect(decisions(await layered({ files: closed, task }))).toBe("allow deny deny deny");
  });

  test("untrusted files close the rest, and their own hosts are still asked for", async () => {
    expect(decisions(await layered({ files: closed }))).toBe("unlisted deny deny deny");
  });
});

test("the shortest timeout of any layer holds", async () => {
  const policy = await layered({
    repo: { permissions: { timeouts: { bash: 30, mcp: 9 } } },
    files: { permissions: { timeouts: { bash: 600, mcp: 0.5 } } },
  });
  expect(policy.timeouts).toEqual({ bashMs: 30_000, mcpMs: 500 });
});

test("a layer that disables bash hides it, and one that enables it allows no command", async () => {
  const repo = { permissions: { bash: ["enabled" as const] } };
  expect((await layered({ repo, files: { permissions: { bash: ["disabled"] } } })).offers("Bash")).toBe(
    false,
  );
  expect((await layered({ repo })).judge(shell("make"), "default").decision).toBe("ask");
});

test("denied programs are those denied whatever their arguments", async () => {
  const deny = ["curl *", "wget:*", "/bin/nc*", "ssh", "git push *", "* --help", "curl * | sh"];
  const policy = await policyOf({ deny: deny.map((each) => `Bash(${each})`), ask: ["Bash(make *)"] });
  expect(policy.deniedPrograms).toEqual(["curl", "wget", "/bin/nc"]);
});

test("whatever an untrusted repo's files say, they loosen nothing", async () => {
  const some = (...entries: string[]) => fc.subarray(entries);
  const optional = { requiredKeys: [] };
  const paths = some("/", "/src", ".env", "/etc");
  const permissions = fc.record(
    {
      allow: some("Bash", "Edit", "WebSearch"),
      readExceptions: paths,
      allowedTools: some("make", "cat", "Bash", "Edit", "WebFetch(domain:a.test)"),
      fileAccess: fc.record({ read: paths, write: paths, deny: paths }, optional),
      network: fc.record({ allow: some("*", "a.test"), deny: some("*", "a.test") }, optional),
    },
    optional,
  );
  const calls = [
    shell("make"),
    shell("cat .env"),
    shell("ls > a"),
    file("Edit", "src/a"),
    file("Read", "/etc/a"),
  ];
  const order = ["allow", "classify", "unlisted", "ask", "deny"];
  const strictness = (policy: Policy, mode: Mode): number[] =>
    [...calls.map((call) => policy.judge(call, mode)), policy.judgeHost("a.test", 443)].map(({ decision }) =>
      order.indexOf(decision),
    );
  const property = fc.asyncProperty(
    permissions,
    permissions,
    fc.constantFrom(...Mode.options),
    async (own, given, mode) => {
      const repo = { permissions: own };
      const before = strictness(await layered({ repo }), mode);
      const after = strictness(await layered({ repo, files: { permissions: given } }), mode);
      expect(after.filter((level, index) => level < (before[index] ?? 0))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 7470, numRuns: 150 });
});
