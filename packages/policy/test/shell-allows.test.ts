import { describe, expect, test } from "vitest";
import { decide, judge } from "./support.ts";

const COMMIT = "git commit -m \"$(cat <<'EOF'\nFix `touch x` (again)\n\nIt's $(done).\nEOF\n)\"";

test.each([
  ["make lint", "make lint", "allow"],
  ["make lint", "make lint -j2", "ask"],
  ["make lint", "make  \t'lint'", "allow"],
  ["npm run *", "npm run", "allow"],
  ["npm run:*", "npm run x -y", "allow"],
  ["npm run *", "npm runx", "ask"],
  ["go*", "gofmt", "allow"],
  ["go*", "cargo", "ask"],
  ["go*", "goflags=1 rm x", "ask"],
  ["git * dev", "git push origin dev", "allow"],
  ["git * dev", "git push", "ask"],
  ["git:* pull", "git pull", "ask"],
  ["rm a b", "rm 'a b'", "ask"],
  ["rm \\*.log", "rm *.log", "allow"],
  ["rm \\*.log", "rm -r src a.log", "ask"],
  ["npm test *", "npm test && rm x", "ask"],
  ["npm test *", "cd app && npm test 2>&1 | tail -5", "allow"],
  ["npm test *", "time timeout 60 nice -n 5 npm test", "allow"],
  ["npm test *", "NODE_ENV=test LANG=C npm test", "allow"],
  ["npm test *", "./npm test", "ask"],
  ["npm test *", "./timeout 9 npm test", "ask"],
  ["npm test *", "env npm test", "ask"],
  ["npm test *", "npx npm test", "ask"],
  ["npm test *", "npm test $FLAGS", "ask"],
  ["npm test *", `npm test ${"a".repeat(10_000)}`, "ask"],
  ["npm test *", "npm test > out.txt", "ask"],
  ["npm test *", "npm test > /tmp/out.txt 2> /dev/null", "allow"],
  ["npm test *", "npm test > /tmp/../workspace/out.txt", "ask"],
  ["git submodule *", "git submodule update --init", "allow"],
  ["timeout *", "timeout 9 make", "allow"],
  ["git commit *", "git -c core.hooksPath=x commit", "ask"],
  ["prettier *", "ls | xargs prettier -w", "allow"],
  ["prettier -w", "ls | xargs prettier -w", "ask"],
  ["prettier *", "ls | xargs -n1 prettier", "ask"],
  ["watch *", "watch ls", "ask"],
  ["watch ls", "watch ls", "allow"],
  ["find *", "find . -delete", "ask"],
  ["find *", "find . -exec ls {} +", "ask"],
  ["find . -exec ls {} +", "find . -exec ls {} +", "allow"],
  ["echo *", "echo $(touch x)", "ask"],
])("Bash(%s) with %j: %s", async (rule, command, decision) => {
  expect(await decide(command, "default", { allow: [`Bash(${rule})`] })).toBe(decision);
  expect(await decide(command, "dontAsk", { allow: [`Bash(${rule})`] })).toBe(
    decision.replace("ask", "deny"),
  );
});

test.each(["PATH=/tmp npm test", "PATH=/tmp; npm test", "for PATH in /tmp; do npm test; done"])(
  "an allowed command under a changed PATH is not the same command: %j",
  async (command) => expect(await decide(command, "default", { allow: ["Bash(npm test *)"] })).toBe("ask"),
);

describe("quoted operators, stderr merging, comments and heredocs do not prompt", () => {
  test.each([
    "# look for it\ngrep 'x && y' f 2>&1",
    'grep "a; touch x" f # touch x',
    "grep a\\|b\\ c 'it'\\''s' \"\\$(touch x)\" end$",
    "grep -r x \\\n  src \\\n  test",
    "grep x <<'EOF' | head -1\n$(touch x) `touch y`\nEOFX\nEOF",
    "cat <<EOF\nplain \\$(touch x), isn't it\nEOF",
    "ls | sort | uniq\nls && ls",
    "ls | sort | (uniq)\nls > /dev/null",
    "if [ -f a ] && [[ b == c || d < e ]]; then\n  cat a\nfi",
    'ls; echo "exit: $? in $PWD"',
    "diff <(sort a) <(sort b)",
    "ls src/{a,b}/*.ts ~",
    COMMIT,
  ])("%j", async (command) => {
    const rules = { allow: ["Bash(git commit *)"], deny: ["Bash(touch *)"] };
    expect(await decide(command, "default", rules)).toBe("allow");
    expect(await decide(command, "acceptEdits", rules)).toBe("allow");
  });
});

describe("the read-only set", () => {
  test.each([
    "git status --short",
    "git --no-pager log --oneline -5 -- src",
    "cd /workspace && git diff HEAD~1",
    "git branch -a",
    "git tag --list 'v*'",
    "git remote -v",
    "git config --get user.name",
    "find . \\( -name '*.ts' -o -name a \\) -print",
    "find . -type f | xargs wc -l",
    "sed -n '10,20p;/^a/p' f",
    "sort -k2 -t, f",
    "rg -n --pretty x",
    "command -v node",
    "printf '%s\\n' a",
    "set -euo pipefail; date +%F",
  ])("runs %j", async (command) => expect(await decide(command, "dontAsk")).toBe("allow"));

  test.each([
    "git branch new",
    "git branch -D old",
    "git tag v1",
    "git stash",
    "git remote add a b",
    "git config user.name x",
    "git config --unset user.name",
    "git reflog expire --all",
    "git diff --output=f",
    "git log --outp f",
    "git grep -Ocat x",
    "git -c core.pager=x log",
    "git diff *",
    "cd vendor && git status",
    "git -C vendor status",
    "find . -fprint f",
    "find *",
    "sed -i s/a/b/ f",
    "sed -n '1w out' f",
    "sed 's/a/b/e' f",
    "sed -f script f",
    "sort -ro f f",
    "sort --compress-prog=x f",
    "ls | xargs sort",
    "uniq a b",
    "rg --pre=x y",
    "file -C -m magic",
    "printf -v PATH /tmp",
    "date -s tomorrow",
    "cat $file",
    "ls > ~/out",
    "ls() { ls | ls; }",
    "export PATH=/tmp",
    "/tmp/ls",
  ])("does not take in %j", async (command) => expect(await decide(command, "default")).toBe("ask"));
});

describe("a saved rule comes from the parsed command and matches it next time", () => {
  test.each([
    [COMMIT, ["Bash(git commit -m *)"]],
    ["git commit -F - <<'EOF'\nrun `touch x`; rm y\nEOF", ["Bash(git commit -F -)"]],
    ["cd app && timeout 60 npm  test 2>&1 | tail", ["Bash(npm test)"]],
    ['make "a b" && make "a b" > out[1].txt', []],
    ["make 'a b' > 'logs/out [1].txt'", ["Bash(make 'a b')", "Edit(/logs/out \\[1\\].txt)"]],
    ["rm *.log", ["Bash(rm \\*.log)"]],
    ["DEBUG=1 node a.js", ["Bash(DEBUG=1 node a.js)"]],
    ["ls | xargs rm -f", ["Bash(rm -f *)"]],
    ["python3 -c 'import a\nprint(a)'", []],
    [`node ${"a".repeat(1000)}`, []],
  ])("%j", async (command, rules) => {
    expect(await judge(command, "default")).toMatchObject({ decision: "ask", rules });
    expect(await decide(command, "default", { allow: rules })).toBe(rules.length > 0 ? "allow" : "ask");
  });
});
