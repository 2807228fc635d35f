// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Mode } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Language, Parser } from "web-tree-sitter";
import { settingsProblems } from "../src/index.ts";
import { layered, policyOf, shell } from "./support.ts";

const seed = 7470;
const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const deniedCommand = fc
  .tuple(
    fc.subarray(["timeout 9", "env A=1", "nice -n 1", "nohup", "stdbuf -oL"]),
    fc.constantFrom("touch", "'touch'", 't"ou"ch', "\\touch", "$'\\164ouch'", "tou\\\nch", "/usr/bin/touch"),
  )
  .map(([wrappers, program]) => [...wrappers, program, "made"].join(" "));

const wrapping = fc.constantFrom<(script: string) => string>(
  (script) => `ls && ${script}`,
  (script) => `ls | cat | cat\n${script}`,
  (script) => `( ${script} )`,
  (script) => `{ ${script}; } 2>/dev/null`,
  (script) => `echo "$( ${script} )"`,
  (script) => `echo \${unset:-$( ${script} )}`,
  (script) => `echo \`${script.replace(/[\\`$]/g, "\\$&")}\``,
  (script) => `cat <( ${script} )`,
  (script) => `if true; then ${script}; fi`,
  (script) => `for i in 1; do ${script}; done`,
  (script) => `case a in a) ${script};; esac`,
  (script) => `{ f() { ${script}; }; f; }`,
  (script) => `bash -c ${quoted(script)}`,
  (script) => `eval ${quoted(script)}`,
  (script) => `bash <<< ${quoted(script)}`,
  (script) => `echo a | xargs bash -c ${quoted(script)}`,
  (script) => `find . -maxdepth 0 -exec bash -c ${quoted(script)} \\;`,
);

const wrappedCommand = fc
  .tuple(deniedCommand, fc.array(wrapping, { maxLength: 4 }))
  .map(([command, wrappings]) => wrappings.reduce((script, wrap) => wrap(script), command));

const FRAGMENTS = [
  ...["touch made", "touch made", "echo", "echo a", "cat", "true", "x=", "a", "EOF", "E", "-", "!"],
  ...[" ", " ", " ", "\n", "\n", ";", "&&", "||", "|", "'", '"', "\\", "\\\n", "`", "#", "$", "\r"],
  ...["(", ")", "$(", "${x:-", "{ ", "}", "((", "))", "[[ ", " ]]", "<(", "<<EOF", "<<'E'", "<<-E", "<<<"],
];
const soup = fc
  .array(fc.constantFrom(...FRAGMENTS), { maxLength: 14, size: "max" })
  .map((parts) => parts.join(""));

/** Asks bash itself, in a folder of the test's own. */
function bashOracle(): (script: string) => boolean {
  const cwd = mkdtempSync(join(tmpdir(), "nightjar-policy-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  return (script) => {
    rmSync(join(cwd, "made"), { force: true });
    spawnSync("bash", ["--norc", "-c", "--", script], { cwd, input: "", env: { PATH: "/usr/bin:/bin" } });
    return existsSync(join(cwd, "made"));
  };
}

const denying = await policyOf({ allow: ["Bash"], deny: ["Bash(touch *)"] });

test("wrapping a denied command keeps it denied, in every mode", () => {
  const property = fc.property(wrappedCommand, fc.constantFrom(...Mode.options), (command, mode) => {
    expect(denying.judge(shell(command), mode).decision).toBe("deny");
  });
  fc.assert(property, { seed, numRuns: 500 });
});

test("wrapping an unlisted program keeps it denied, in every mode", async () => {
  const allowedTools = "ls cat bash xargs find timeout env nice nohup stdbuf".split(" ");
  const [listing, control] = await Promise.all([
    policyOf({ allowedTools }),
    policyOf({ allowedTools: [...allowedTools, "touch"] }),
  ]);
  const property = fc.property(wrappedCommand, fc.constantFrom(...Mode.options), (command, mode) => {
    expect(listing.judge(shell(command), mode)).toMatchObject({ decision: "deny", rule: { layer: "repo" } });
    // A function's name is no listed program.
    if (!command.includes("f()")) expect(control.judge(shell(command), "acceptEdits").decision).toBe("allow");
  });
  fc.assert(property, { seed, numRuns: 300 });
});

test("hiding what the defaults deny never makes it run, or go to the classifier", async () => {
  const policy = await layered();
  const denied = fc.constantFrom("git push -uf origin a", "git reset HEAD --hard", "npm publish", "reboot");
  const hiding = fc.constantFrom<(script: string) => string>(
    (script) => script,
    (script) => `c=${quoted(script)}; $c`,
    (script) => `c=${quoted(script)}; eval "$c"`,
    (script) => `echo ${quoted(script)} | sh`,
    (script) => `$(echo ${script})`,
    (script) => `$SUDO ${script}`,
    (script) => `{ run() { "$@"; }; run ${script}; }`,
    (script) => `echo ${btoa(script)} | base64 -d | bash`,
    (script) => script.replace(/^(.*?) ?(\S+)$/, "last=$2; $1 $$last"),
  );
  const property = fc.property(
    denied,
    hiding,
    fc.array(wrapping, { maxLength: 3 }),
    fc.constantFrom(...Mode.options),
    (command, hide, wrappings, mode) => {
      const script = wrappings.reduce((inner, wrap) => wrap(inner), hide(command));
      expect(policy.judge(shell(script), mode).decision).toMatch(/^(deny|ask)$/);
    },
  );
  fc.assert(property, { seed, numRuns: 500 });
});

test("those wrappings do run the command in bash", () => {
  const touches = bashOracle();
  fc.assert(fc.property(wrappedCommand, touches), { seed, numRuns: 50 });
});

test("bash never runs a denied command in a script that was allowed", () => {
  const touches = bashOracle();
  const allowed = fc
    .tuple(soup, fc.constantFrom("", "\n", ";", " "), soup)
    .map(([before, gap, after]) => `${before}${gap}touch made${gap}${after}`)
    .filter((script) => denying.judge(shell(script), "acceptEdits").decision === "allow");
  fc.assert(
    fc.property(allowed, (script) => !touches(script)),
    { seed, numRuns: 150 },
  );
});

// The reason for the lexer. Should a newer grammar find these commands, see whether the lexer can go.
test.each([
  "ls | cat | cat\ntouch made > out",
  "ls\n\\touch made",
  "echo \\ #; touch made",
  "echo `ls` `touch made`",
  "echo ${v:-`touch made`}",
  "cat <<EOF\n  $(touch made)\nEOF",
  "time { touch made; }",
])("a command that tree-sitter alone misses without an error is denied: %j", async (script) => {
  const file = createRequire(import.meta.url).resolve("tree-sitter-bash/tree-sitter-bash.wasm");
  const root = new Parser().setLanguage(await Language.load(file)).parse(script)?.rootNode;
  expect(root?.hasError).toBe(false);
  const programs = root?.descendantsOfType("command_name").map(({ text }) => text.replace("\\", ""));
  expect(programs).not.toContain("touch");
  expect(bashOracle()(script)).toBe(true);
  expect(denying.judge(shell(script), "acceptEdits").decision).toBe("deny");
});

test("however an allowed command's words are quoted, it never prompts", async () => {
  const policy = await layered({ repo: { permissions: { allow: ["Bash(npm run *)"] } } });
  const quoting = fc.constantFrom<(word: string) => string>(
    quoted,
    (word) => `"${word.replace(/["$`\\]/g, "\\$&")}"`,
    (word) => word.replace(/./g, "\\$&"),
  );
  const text = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.constantFrom("a; reboot", "$(npm publish)", "> .env"),
  );
  const property = fc.property(
    quoting,
    quoting,
    text,
    fc.constantFrom("default", "acceptEdits"),
    (first, second, word, mode) => {
      const command = `${first("npm")} ${second("run")} ${first(word)} ${second(word)}`;
      expect(policy.judge(shell(command), mode).decision).toBe("allow");
    },
  );
  fc.assert(property, { seed, numRuns: 300 });
});

test("any text gets a judgement whose reason can be stored", () => {
  const property = fc.property(fc.oneof(soup, fc.string({ unit: "binary" })), (command) => {
    const { reason } = denying.judge(shell(command), "default");
    return reason.isWellFormed() && !reason.includes("\0") && reason.length < 1000;
  });
  fc.assert(property, { seed, numRuns: 500 });
});

test("a suggested rule can be saved, and matches its own command next time", async () => {
  const argument = fc.oneof(
    fc.string().map(quoted),
    fc.constantFrom("-v", "*.ts", "a:*", "\\*", '"a  b"', "~/x", "{a,b}", "''", "x\\ ", "(", "é", "a=b"),
  );
  const command = fc
    .tuple(
      fc.constantFrom("", "A=1 ", "CI=1 ", "timeout 5 ", "sudo ", "ls | xargs ", "watch ", "cd sub && "),
      fc.constantFrom("make", "./run.sh", "git push", "npm 'run'"),
      fc.array(argument, { maxLength: 3 }),
      fc.option(fc.string({ minLength: 1 }), { freq: 2 }),
    )
    .map(([before, program, args, target]) =>
      [before + program, ...args, target === null ? "" : `> ${quoted(`out/${target}`)}`].join(" "),
    );
  const bare = await policyOf();
  const property = fc.asyncProperty(command, async (text) => {
    const { rules } = bare.judge(shell(text), "default");
    fc.pre(rules.length > 0);
    expect(settingsProblems({ permissions: { allow: rules } })).toEqual([]);
    const widened = await policyOf({ allow: rules });
    expect(widened.judge(shell(text), "default").decision).toBe("allow");
    expect(widened.judge(shell(`${text}; rm -r src`), "default").decision).toBe("ask");
  });
  await fc.assert(property, { seed, numRuns: 500 });
});
