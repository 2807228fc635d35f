import { describe, expect, test } from "vitest";
import { ADMIN, bash, call, DONE, PNG, startRig, steps, textsOf, write } from "./harness.ts";

describe("a turn", () => {
  test.each(["anthropic", "openai", "openai-compatible"])(
    "on %s delivers a branch, a follow-up moves it, and each request extends the one before",
    async (provider) => {
      const rig = await startRig({
        model: { name: `${provider}/scripted` },
        files: { "sum.js": "a - b\n", "dot.png": PNG, "AGENTS.md": "\uFEFFUse tabs.\r\n" },
        script: steps(
          {
            reasoning: "Look first.",
            calls: [
              { name: "Read", input: { file_path: "sum.js" } },
              { name: "Read", input: { file_path: "dot.png" } },
            ],
          },
          call("Edit", { file_path: "sum.js", old_string: "-", new_string: "+" }),
          { text: "Fixed the sign." },
          bash("echo note > note.txt"),
        ),
      });
      const task = await rig.submit({ prompt: "Fix sum" });
      expect(await task.delivered()).toMatchObject({ "sum.js": "a + b\n" });
      const first = await task.get();
      expect(first).toMatchObject({ summary: "Fixed the sign.", verdict: "unchecked", steps: 3 });
      expect(await task.diff()).toContain("+a + b");

      await task.say("Add a note");
      expect(await task.delivered()).toMatchObject({ "sum.js": "a + b\n", "note.txt": "note\n" });
      expect(await rig.git.git("log", "--format=%s", first.branch)).toBe(
        "Add a note\nFix sum\nAdd the first files",
      );
      expect(await rig.git.git("status", "--porcelain", "--branch")).toBe("## main");

      const { requests, refusals } = rig.model;
      expect(refusals).toEqual([]);
      expect(textsOf(requests[0], "user").join()).toContain("AGENTS.md:\nUse tabs.\n");
      expect(requests[1]?.messages.at(-1)).toMatchObject({ hasImage: true });
      for (const [index, request] of requests.slice(1).entries()) {
        const before = requests[index];
        expect(request.messages.slice(0, before?.messages.length)).toEqual(before?.messages);
        expect([request.system, request.body.tools]).toEqual([before?.system, before?.body.tools]);
      }
      expect(JSON.stringify(requests[0]?.body).length).toBeLessThan(12_000);
    },
  );

  test("makes the edits of one reply to one file in order, and loses none", async () => {
    const edit = (old_string: string, new_string: string) => ({
      name: "Edit",
      input: { file_path: "list.txt", old_string, new_string },
    });
    const rig = await startRig({
      files: { "list.txt": "one\ntwo\n" },
      script: steps({ calls: [edit("one", "first"), edit("two", "second"), edit("first", "1st")] }),
    });
    expect(await (await rig.submit()).delivered()).toEqual({ "list.txt": "1st\nsecond\n" });
  });

  test("that changes nothing makes no branch, though setup wrote files", async () => {
    const rig = await startRig({
      repo: { setup: "echo new >> README.md\r\ntouch made" },
      script: steps(bash("cat README.md; ls")),
    });
    const task = await rig.submit();
    expect(await task.settles("finished")).toMatchObject({ verdict: "noChange", commit: null });
    expect(textsOf(rig.model.requests.at(-1), "tool")[0]).toMatch(/^Hello\nnew\n(.*\n)*made$/m);
    expect([await rig.git.branches(), await task.diff()]).toEqual([["main"], ""]);
  });

  test("tells the model once of each file that is left out, and asks for review until none is", async () => {
    const rig = await startRig({
      repo: { setup: "truncate -s 11M setup.bin" },
      script: steps(
        bash("truncate -s 11M data.bin"),
        bash("mkdir many; cd many; seq 2500 | xargs touch; cd .."),
        DONE,
        write("a.txt", "1"),
        DONE,
        bash("rm -r data.bin many"),
      ),
    });
    const task = await rig.submit();
    expect(await task.settles("finished")).toMatchObject({ verdict: "review", commit: null });
    await task.say("Write a.txt");
    expect(await task.settles("finished")).toMatchObject({ verdict: "review", commit: expect.any(String) });
    await task.say("Clean up");
    expect(await task.settles("finished")).toMatchObject({ verdict: "noChange" });
    const named = textsOf(rig.model.requests.at(-1), "tool").map((text) => text.match(/^- .*/gm));
    expect(named).toEqual([
      [expect.stringMatching(/^- data.bin: It is larger than/)],
      [expect.stringMatching(/^- many\/: /)],
      null,
      null,
    ]);
  });

  test("goes on after calls that are unknown, malformed, cut off or print bytes that are not text", async () => {
    const rig = await startRig({
      script: steps(
        call("Teleport", {}),
        call("Write", '{"file_path": "a", "content": '),
        { ...write("cut.txt", "half"), stop: "outputLimit" },
        bash("printf 'a\\0b\\xff'"),
        { text: "I was saying", stop: "outputLimit" },
      ),
    });
    expect(await (await rig.submit()).settles("finished")).toMatchObject({
      verdict: "noChange",
      summary: DONE.text,
    });
    expect(textsOf(rig.model.requests.at(-1), "tool")).toEqual([
      expect.stringContaining("There is no tool Teleport"),
      expect.stringContaining("JSON"),
      expect.stringContaining("output limit"),
      expect.stringMatching(/^a.*b/),
    ]);
  });

  test("undoes a call whose files cannot be stored, says so, and delivers the rest", async () => {
    const rig = await startRig({
      // Git refuses to take in a .gitattributes with so long a line.
      script: steps(write("a.txt", "1"), write(".gitattributes", "x".repeat(3000)), write("b.txt", "2")),
    });
    const task = await rig.submit();
    expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "a.txt": "1", "b.txt": "2" });
    expect((await task.all("tool.finished"))[1]?.data).toMatchObject({
      outcome: "error",
      text: expect.stringMatching(/undone.*gitattributes/s),
    });
  });

  test("reads a message sent during a model call at the next step, even after a final reply", async () => {
    const sent = Promise.withResolvers<void>();
    const rig = await startRig({
      script: steps({ text: "Finished early.", hold: sent.promise }, write("late.txt", "yes")),
    });
    const task = await rig.submit();
    await expect.poll(() => rig.model.requests.length).toBe(1);
    await task.say("Also write late.txt");
    sent.resolve();
    expect(await task.delivered()).toMatchObject({ "late.txt": "yes" });
    expect(rig.model.requests[1]?.messages.slice(-2).map(({ text }) => text)).toEqual([
      "Finished early.",
      "Also write late.txt",
    ]);
  });
});

describe("a cancel", () => {
  test("ends the command, keeps its files, and a follow-up goes on from them", async () => {
    const rig = await startRig({
      script: steps(
        {
          calls: [
            { name: "Bash", input: { command: "echo half > a.txt; echo going; sleep 600" } },
            { name: "Bash", input: { command: "touch never" } },
          ],
        },
        bash("ps -eo args | grep -c '^sleep' > sleeping.txt"),
      ),
    });
    const printed = Promise.withResolvers();
    rig.store.feed.on("live", ({ text }) => text.includes("going") && printed.resolve(null));
    const task = await rig.submit();
    await printed.promise;
    await rig.store.commands.cancel(task.id, ADMIN);
    await task.settles("cancelled");
    expect(await task.diff()).toContain("+half");
    expect(await rig.git.branches()).toEqual(["main"]);

    await task.say("Go on");
    expect(await task.delivered()).toEqual({
      "README.md": "Hello\n",
      "a.txt": "half\n",
      "sleeping.txt": "0\n",
    });
    expect(textsOf(rig.model.requests[1], "tool")[1]).toContain("not run");
  });

  test("hangs up on the model, and still counts what was streamed", async () => {
    const rig = await startRig({
      script: () => ({ text: "word ".repeat(100), hold: new Promise(() => {}) }),
    });
    const streamed = Promise.withResolvers();
    rig.store.feed.once("live", streamed.resolve);
    const task = await rig.submit();
    await streamed.promise;
    await rig.store.commands.cancel(task.id, ADMIN);
    const { usage } = await task.settles("cancelled");
    await expect.poll(() => rig.model.requests[0]?.signal.aborted).toBe(true);
    expect(usage).toMatchObject({ estimated: true });
    expect(usage.outputTokens).toBeGreaterThan(0);
  });

  test("stops the repo's setup", async () => {
    const rig = await startRig({ repo: { setup: "sleep 600" }, script: steps() });
    const task = await rig.submit();
    await task.logs("setup.started");
    await rig.store.commands.cancel(task.id, ADMIN);
    await task.settles("cancelled");
    expect(rig.model.requests).toEqual([]);
  });
});

describe("a task that cannot start says why, and a retry sees the mend", () => {
  test("for a failing setup", async () => {
    const rig = await startRig({ repo: { setup: "echo broken; false\ntrue" }, script: steps() });
    const task = await rig.submit();
    expect((await task.settles("failed", "setup")).reason?.message).toContain("exit code 1");
    expect((await task.all("setup.finished"))[0]?.data.output).toContain("broken");
    await rig.store.repos.update(rig.repo.id, { setup: "true" });
    await rig.store.commands.retry(task.id, ADMIN);
    await task.settles("finished");
  });

  test.each([
    ["that cannot be read", '{\n"permissions": {,}}', "line 2"],
    ["with a malformed deny rule", '{"permissions": {"deny": ["Bash(rm *"]}}', "`Bash(rm *` is not a rule"],
  ])("for a settings file %s", async (_, content, cause) => {
    const rig = await startRig({ files: { ".claude/settings.json": content }, script: steps() });
    const task = await rig.submit();
    const { reason } = await task.settles("failed", "settings");
    expect(reason?.message).toContain(".claude/settings.json");
    expect(reason?.message).toContain(cause);
    await rig.git.commit({ ".claude/settings.json": "{}" });
    await rig.store.commands.retry(task.id, ADMIN);
    await task.settles("finished");
  });

  test("for a base branch that does not exist", async () => {
    const rig = await startRig({ script: steps() });
    const task = await rig.submit({ baseBranch: "later" });
    expect((await task.settles("failed", "repo")).reason?.message).toContain('"later"');
    await rig.git.git("branch", "later");
    await rig.store.commands.retry(task.id, ADMIN);
    await task.settles("finished");
  });
});
