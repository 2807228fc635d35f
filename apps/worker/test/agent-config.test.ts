import { copyPlugin } from "@nightjar/repo-config";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { peekCommit } from "@nightjar/workspace";
import { expect, test } from "vitest";
import { ADMIN, bash, call, DONE, startRig, steps, textsOf, write } from "./harness.ts";

const md = (front: string, body: string) => `---\n${front}\n---\n${body}\n`;
const read = (file_path: string) => call("Read", { file_path });
const skill = (name: string, args?: string) => call("Skill", { skill: name, args });

test("a task gets its repo's configuration as it needs it, and the same after a change of worker", async () => {
  const rig = await startRig({
    files: {
      ...{
        "CLAUDE.md": "Use tabs. @docs/style.md",
        "docs/style.md": "No globals.",
        "web/a.ts": "a\n",
        "web/b.ts": "b\n",
      },
      "web/AGENTS.md": "Web rules.",
      ".claude/rules/types.md": md("paths: **/*.ts", "No any."),
      ".claude/skills/release/SKILL.md": md("description: Cuts a release", "Tag $0."),
      ".claude/commands/ship.md": md(
        "disable-model-invocation: true",
        "Ship to $ARGUMENTS from !`cat web/a.ts`.",
      ),
      "lint/commands/fix.md": `Run \${CLAUDE_PLUGIN_ROOT}/bin/lint-fix`,
      "lint/bin/lint-fix": "#!/bin/sh\necho fixed\n",
    },
    script: steps(
      read("web/a.ts"),
      skill("release", "v2"),
      skill("ship"),
      call("Memory", { action: "add", text: "The key is a-secret-value" }),
      DONE,
      read("web/b.ts"),
      bash("lint-fix"),
    ),
  });
  const { store, repo, git } = rig;
  await git.git("update-index", "--chmod=+x", "lint/bin/lint-fix");
  const commit = await git.commit({});
  const copy = await peekCommit({ url: git.path, credential: null }, { ref: null }, ({ files }) =>
    copyPlugin(files, "lint"),
  );
  if (typeof copy === "string") throw new Error(copy);
  await store.plugins.enable(repo.id, {
    name: "lint",
    description: "",
    url: null,
    path: "lint",
    commit,
    entry: {},
    enabledBy: ADMIN,
    ...copy,
  });
  await store.teamInstructions.save(repo.teamId, "Be brief.", ADMIN);
  await store.repoSecrets.save(repo.id, {
    name: "KEY",
    kind: "agent",
    attachment: null,
    value: "a-secret-value",
  });
  await store.memories.update(repo.id, { by: ADMIN }, () => "- Tests need Redis.");

  const task = await rig.submit({ prompt: "/ship staging" });
  await task.settles("finished");
  const [briefing, prompt] = textsOf(rig.model.requests[0], "user");
  expect(briefing).toMatch(
    /Be brief\..*Use tabs\..*No globals\..*Tests need Redis\..*- release: Cuts a release\n- lint:fix/s,
  );
  expect(briefing).not.toMatch(/Web rules|No any|Tag |- ship/);
  expect(prompt).toMatch(/\nShip to staging from a\.$/);
  const before = rig.model.requests.at(-1)?.messages ?? [];

  await rig.worker.stop();
  await git.commit({ "CLAUDE.md": "Use spaces." });
  await rig.addWorker("other");
  await task.say("Go on");
  await task.logs("turn.finished", 2);
  const last = rig.model.requests.at(-1);
  expect(last?.messages.slice(0, before.length)).toEqual(before);
  expect(textsOf(last, "tool")).toEqual([
    expect.stringMatching(/No any\..*Web rules\./s),
    expect.stringMatching(/in \/workspace\/\.claude\/skills\/release\.\nTag v2\./),
    "Only a person can use ship, by typing /ship.",
    "The memory is saved.",
    expect.not.stringMatching(/No any|Web rules/),
    "fixed",
  ]);
  expect((await store.memories.changes(repo.id, { limit: 1 })).items).toMatchObject([
    { task: { id: task.id }, text: expect.stringMatching(/^- Tests need Redis\.\n- The key is \W.*KEY\W+$/) },
  ]);
  const [loaded] = await task.all("config.loaded");
  expect(loaded?.data.items).toContainEqual({
    kind: "instructions",
    name: "docs/style.md",
    source: "docs/style.md",
    status: "loaded",
    tokens: 15,
    notes: ["Imported by CLAUDE.md."],
  });
});

test.runIf(IS_FULL_RUN).each([true, false])(
  "allowed-tools count only for a trusted repo (%s), until the next message",
  async (trusted) => {
    const rig = await startRig({
      repo: { trusted, settings: { permissions: { deny: ["Bash(touch denied)"] } } },
      files: {
        ".claude/skills/make/SKILL.md": md("allowed-tools: Bash(touch *)", "Made !`touch inline`"),
        ".claude/skills/deny/SKILL.md": md("allowed-tools: Bash", "!`touch first` !`touch denied`"),
      },
      script: steps(skill("deny"), skill("make"), bash("touch later"), DONE, bash("touch next")),
    });
    const task = await rig.submit({ mode: "dontAsk" });
    const { branch } = await task.settles("finished");
    await task.say("Go on");
    await task.logs("turn.finished", 2);
    const outcomes = (await task.all("tool.finished")).map(({ data }) => data.outcome);
    expect(outcomes).toEqual(
      trusted ? ["error", "ok", "ok", "denied"] : ["error", "error", "denied", "denied"],
    );
    const made = (await task.all("checkpoint.saved")).flatMap(({ data }) =>
      data.files.map(({ path }) => path),
    );
    expect([made, (await rig.git.branches()).includes(branch)]).toEqual([
      trusted ? ["inline", "later"] : [],
      trusted,
    ]);
  },
);

test.runIf(IS_FULL_RUN)("a skill's allowed-tools do not lift what an earlier skill disallows", async () => {
  const rig = await startRig({
    repo: { trusted: true },
    files: {
      ".claude/skills/look/SKILL.md": md("disallowed-tools: Bash(touch *)", "Look."),
      ".claude/skills/make/SKILL.md": md("allowed-tools: Bash(touch *)", "Made !`touch inline`"),
    },
    script: steps(skill("look"), skill("make")),
  });
  await (await rig.submit({ mode: "dontAsk" })).settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "tool").at(-1)).toMatch(
    /^make was not loaded.*denied by the rule/,
  );
});

test.runIf(IS_FULL_RUN)(
  "a command whose inline command fails is refused, and disallowed-tools end with the turn",
  async () => {
    const rig = await startRig({
      files: {
        ".claude/commands/bad.md": "!`exit 3`",
        ".claude/commands/look.md": md("disallowed-tools: Write", "Look."),
      },
      script: steps(write("a.txt", "a"), DONE, write("b.txt", "b")),
    });
    const task = await rig.submit({ prompt: "/look" });
    await task.settles("finished");
    await task.say("/bad");
    await task.settles("failed", "refused");
    expect(await task.all("turn.finished")).toHaveLength(1);
    expect((await task.all("message.prepared")).at(-1)?.data.refused).toBe(
      "/bad was not run. Its command `exit 3` failed with exit code 3.",
    );
    await task.say("/etc is not a command");
    await task.logs("tool.finished", 2);
    expect((await task.all("tool.finished")).map(({ data }) => data.outcome)).toEqual(["denied", "ok"]);
    expect(textsOf(rig.model.requests.at(-1), "user")).toContain("/etc is not a command");
    await task.settles("finished");
    await task.say("/loko");
    await task.logs("turn.finished", 3);
    expect((await task.all("notice")).map(({ data }) => data.message)).toContain(
      "There is no command /loko, so the agent got the message as it was written. The nearest is /look.",
    );
  },
);

test.runIf(IS_FULL_RUN)(
  "a forked skill runs in its subagent, which starts with the skills that it names",
  async () => {
    const rig = await startRig({
      files: {
        ".claude/skills/audit/SKILL.md": md(
          "context: fork\nagent: auditor",
          "Audit !`echo all` of $ARGUMENTS",
        ),
        ".claude/skills/style/SKILL.md": md("description: Style", "STYLE GUIDE"),
        ".claude/agents/auditor.md": md(
          "name: auditor\ndescription: Audits\nskills: style\ntools: Read",
          "You audit.",
        ),
      },
      script: (request) =>
        request.system.includes("You audit.") ? { text: "Clean." } : steps(skill("audit", "src"))(request),
    });
    await (await rig.submit()).settles("finished");
    const [, forked, last] = rig.model.requests;
    expect(textsOf(forked, "user").join()).toMatch(/STYLE GUIDE.*Audit all of src/s);
    expect(textsOf(last, "tool").join()).toContain("Clean.");
    expect(JSON.stringify(last?.messages)).not.toContain("STYLE GUIDE");
  },
);
