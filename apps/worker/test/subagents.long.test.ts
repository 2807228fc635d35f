import { ROOT_AGENT } from "@nightjar/protocol";
import type { ModelScript } from "@nightjar/testing/model-server";
import { describe, expect, test } from "vitest";
import { ADMIN, bash, call, DONE, startRig, steps, textsOf, write } from "./harness.ts";
import { byJob, job, requestsOf, resultsOf } from "./subagents-support.ts";

const WORKTREE = { isolation: "worktree" };
const ASK_FOR_TOUCH = { settings: { permissions: { ask: ["Bash(touch *)"] } } };
const EVENTS_OF_A_STEP = /^(model|tool|agent)\./;

/** Scripts that each go on only once all have been reached, so that they cannot have run in turn. */
function meeting(count: number) {
  const everyone = Promise.withResolvers<void>();
  let arrived = 0;
  return (reply: Awaited<ReturnType<ModelScript>>): ModelScript =>
    async () => {
      if (++arrived === count) everyone.resolve();
      await everyone.promise;
      return reply;
    };
}

describe("a subagent", () => {
  test("has its own context and tools, runs beside others, and returns only its summary", async () => {
    const together = meeting(2);
    const sameId = (name: string, input: object) => ({ calls: [{ id: "call_0", name, input }] });
    const rig = await startRig({
      script: byJob({
        root: steps({
          calls: [
            { ...job("look", { subagent_type: "Explore" }), id: "call_0" },
            job("make"),
            { name: "Bash", input: { command: "cat made.txt" } },
            job("none", { subagent_type: "Nobody" }),
          ],
        }),
        look: steps(together(sameId("Read", { file_path: "README.md" })), bash("touch no"), write("no", ""), {
          text: "It greets.",
        }),
        make: steps(together(sameId("Write", { file_path: "made.txt", content: "made\n" })), {
          text: "Made.",
        }),
      }),
    });
    const task = await rig.submit();
    expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "made.txt": "made\n" });
    const { requests } = rig.model;
    expect(resultsOf(requests, "root")).toEqual([
      "It greets.",
      "Made.",
      "made",
      "You cannot start a subagent of type Nobody. The types are general-purpose, Explore, Plan.",
    ]);
    expect(resultsOf(requests, "look")).toEqual([
      expect.stringContaining("Hello"),
      expect.stringContaining("You may only read."),
      expect.stringContaining("There is no tool Write"),
    ]);
    const [made] = requestsOf(requests, "make");
    expect(textsOf(made, "user").join()).not.toContain("Do the task");
    expect(made?.tools).toContain("Agent");
    expect(made?.tools).not.toContain("AskUserQuestion");
    for (const name of ["root", "look", "make"]) {
      requestsOf(requests, name).reduce((before, next) => {
        expect(next.messages.slice(0, before.messages.length)).toEqual(before.messages);
        expect([next.system, next.tools]).toEqual([before.system, before.tools]);
        return next;
      });
    }
    expect(JSON.stringify(requests[0]?.body).length).toBeLessThanOrEqual(12 * 1024);
    expect((await task.get()).steps).toBe(requests.length);
    const events = (await task.events()).filter(({ type }) => EVENTS_OF_A_STEP.test(type));
    expect(new Set(events.map(({ agentId }) => agentId)).size).toBe(3);
  });

  test("gets only a model of the task's team, and its failure is its parent's to deal with", async () => {
    const rig = await startRig({
      script: byJob({
        root: steps({ calls: [job("a", { model: "haiku" }), job("b", { model: "opus" }), job("c")] }),
        a: steps(),
        b: steps(),
        c: steps({ status: 401 }),
      }),
    });
    const saved = { url: rig.model.url, key: "key", contextTokens: 200_000 };
    await rig.store.models.create({ ...saved, name: "openai-compatible/small-haiku-1" });
    await rig.store.models.create({ ...saved, name: "openai-compatible/opus", teamIds: [] });
    const task = await rig.submit({ model: "openai-compatible/scripted" });
    await task.settles("finished");
    const modelOf = (name: string) => requestsOf(rig.model.requests, name)[0]?.model;
    expect([modelOf("a"), modelOf("b")]).toEqual(["small-haiku-1", "scripted"]);
    expect((await task.all("notice")).map(({ data }) => data.message).join()).toContain(
      "saved models matches opus",
    );
    expect(resultsOf(rig.model.requests, "root")[2]).toContain("The subagent failed before it had finished.");
  });

  test("nests three deep, and shares the task's step limit", async () => {
    const rig = await startRig({
      script: byJob({
        root: steps({ calls: [job("one"), job("side"), job("side")] }),
        one: steps({ calls: [job("two")] }),
        two: steps({ calls: [job("three")] }),
        three: steps({ calls: [job("four")] }),
        side: steps(),
      }),
    });
    const task = await rig.submit({ limits: { maxSteps: 3 } });
    expect((await task.settles("waiting", "maxSteps")).steps).toBe(3);
    await rig.store.commands.update(task.id, { limits: { maxSteps: 50 } }, ADMIN);
    await task.settles("finished");
    expect(resultsOf(rig.model.requests, "three")).toEqual([
      expect.stringContaining("There is no tool Agent"),
    ]);
  });

  test("that waits for an approval holds up no other, and then the task lets go", async () => {
    const rig = await startRig({
      repo: ASK_FOR_TOUCH,
      script: byJob({
        root: steps({ calls: [job("a"), job("b"), job("c")] }),
        a: steps(bash("touch a")),
        b: steps(bash("touch b")),
        c: steps(write("c", "")),
      }),
    });
    const task = await rig.submit();
    await task.settles("waiting", "approval");
    expect(await task.all("subagent.finished")).toHaveLength(1);
    const { items } = await rig.store.approvals.list({ taskId: task.id, status: "pending", limit: 10 });
    expect(items).toMatchObject(
      Array(2).fill({ reason: expect.stringContaining("the subagent general-purpose") }),
    );
    for (const approval of items) {
      const decision = "input" in approval && approval.input.includes("touch a") ? "allow" : "deny";
      await rig.store.approvals.decide(approval.id, { decision, scope: "once", expired: false, by: ADMIN });
    }
    expect(Object.keys(await task.delivered())).toEqual(["README.md", "a", "c"]);
    expect(resultsOf(rig.model.requests, "b")).toEqual([expect.stringContaining("Admin refused this.")]);
  });

  test("that is rate-limited goes on in time, while another is still at work", {
    timeout: 90_000,
  }, async () => {
    const together = meeting(2);
    const replies = [{ status: 429, headers: { "retry-after": "25" } }];
    const rig = await startRig({
      script: byJob({
        root: steps({ calls: [job("limited"), job("slow")] }),
        limited: (request) => replies.shift() ?? together(DONE)(request),
        slow: together(DONE),
      }),
    });
    const task = await rig.submit();
    await expect.poll(async () => (await task.get()).status, { timeout: 80_000 }).toBe("finished");
    expect(await task.all("model.failed")).toHaveLength(1);
  });

  test("that fills the disk is told so", async () => {
    const rig = await startRig({
      files: { ".gitignore": "cache\n" },
      settings: { taskDiskMb: 20 },
      script: byJob({
        root: steps({ calls: [job("a")] }),
        a: steps(bash("head -c 25M /dev/urandom > cache; sleep 600")),
      }),
    });
    const task = await rig.submit();
    await task.settles("waiting", "diskLimit");
    await rig.store.commands.retry(task.id, ADMIN);
    await task.settles("finished");
    expect(textsOf(requestsOf(rig.model.requests, "a").at(-1), "user").join()).toContain("limit was 20 MB");
  });

  test("ends with a cancel, and a rewind or a fork cuts around all of its work", async () => {
    const rig = await startRig({
      script: byJob({
        root: steps({ calls: [job("first", WORKTREE)] }, { calls: [job("slow"), job("stuck", WORKTREE)] }),
        first: steps(write("first", "1")),
        slow: steps(write("slow", "2"), bash("sleep 600")),
        stuck: steps({ pingsOnly: true }),
      }),
    });
    const task = await rig.submit();
    await expect.poll(async () => (await task.all("tool.started")).at(-1)?.data.input).toContain("sleep");
    await rig.store.commands.cancel(task.id, ADMIN);
    await task.settles("cancelled");
    await task.say("Go on");
    expect(Object.keys(await task.delivered())).toEqual(["README.md", "first", "slow"]);
    expect(resultsOf(rig.model.requests, "root").slice(1)).toEqual(
      Array(2).fill(expect.stringContaining("interrupted")),
    );

    const inside = (await task.all("model.replied")).find(({ agentId }) => agentId !== ROOT_AGENT)?.seq ?? 0;
    const fork = rig.follow((await rig.store.commands.fork(task.id, { seq: inside }, ADMIN)).id);
    await fork.settles("waiting", "rewound");
    expect(await fork.all("subagent.started")).toHaveLength(1);
    expect(await fork.diff()).toMatch(/^diff --git a\/first b\/first\n(?!.*slow)/s);
    await rig.store.commands.rewind(task.id, { seq: inside }, ADMIN);
    await task.settles("waiting", "rewound");
    expect(await task.diff()).toBe(await fork.diff());
  });
});

describe("a worktree", () => {
  test("is merged back, with conflicts reported and never delivered", async () => {
    const together = meeting(2);
    const rig = await startRig({
      files: { "same.txt": "old\n", "far.txt": "1\n2\n3\n4\n5\n6\n7\n", ".gitignore": "node_modules/\n" },
      repo: { setup: "mkdir node_modules && echo dependency > node_modules/x" },
      script: byJob({
        root: steps(
          bash("echo early > early.txt"),
          { calls: [job("a", WORKTREE), job("b", WORKTREE)] },
          DONE,
          bash("cat same.txt; ls /var/nightjar/worktrees; echo both > same.txt"),
        ),
        a: steps(together(bash("echo a > same.txt; sed -i 1s/1/a/ far.txt; cat early.txt node_modules/x"))),
        b: steps(
          together(bash("echo b > same.txt; sed -i 7s/7/b/ far.txt; git commit -qam b; git status -s")),
          write("/workspace/stray", ""),
        ),
      }),
    });
    const task = await rig.submit();
    expect(await task.delivered()).toEqual({
      ".gitignore": "node_modules/\n",
      "early.txt": "early\n",
      "far.txt": "a\n2\n3\n4\n5\n6\nb\n",
      "same.txt": "both\n",
    });
    const { requests } = rig.model;
    expect(resultsOf(requests, "a")).toEqual(["early\ndependency"]);
    expect(resultsOf(requests, "b")).toEqual([
      "?? early.txt",
      expect.stringContaining("not in your worktree"),
    ]);
    expect(resultsOf(requests, "root").join()).toContain("Its changes conflict with yours in same.txt.");
    expect(resultsOf(requests, "root").at(-1)).toMatch(/^<{7} .*\n[ab]\n={7}\n[ab]\n>{7} .*$/);
    const merges = (await task.all("tool.finished")).flatMap(({ data: { details } }) =>
      details?.kind === "subagent" ? [details.conflicts] : [],
    );
    expect(merges).toEqual([[], ["same.txt"]]);
  });

  test("comes under the workspace's rules", async () => {
    const rig = await startRig({
      files: { "secret.txt": "hush\n", "fixed.txt": "fixed\n" },
      repo: { settings: { permissions: { deny: ["Read(/secret.txt)", "Edit(/fixed.txt)"] } } },
      script: byJob({
        root: steps({ calls: [job("a", WORKTREE)] }),
        a: steps(
          call("Edit", { file_path: "fixed.txt", old_string: "fixed", new_string: "loose" }),
          write("format.sh", "for f in *.txt; do cat $f; echo more >> $f; done"),
          bash("sh format.sh"),
        ),
      }),
    });
    const task = await rig.submit();
    expect(await task.delivered()).toMatchObject({
      "secret.txt": "hush\n",
      "fixed.txt": "fixed\n",
      "format.sh": expect.any(String),
    });
    const [edit, , ran] = resultsOf(rig.model.requests, "a");
    expect([edit, ran]).toEqual([expect.stringContaining("denied by the rule"), "fixed"]);
    expect(resultsOf(rig.model.requests, "root")[0]).toMatch(/could not be merged.*: fixed.txt/);
  });

  test("moves to another worker with its work, nested ones too", async () => {
    const rig = await startRig({
      repo: ASK_FOR_TOUCH,
      script: byJob({
        root: steps({ calls: [job("outer", WORKTREE)] }),
        outer: steps(write("outer", "1\n"), { calls: [job("inner", WORKTREE)] }, bash("cat inner > seen")),
        inner: steps(
          bash("cat outer > inner; git add inner; git commit -qm mine"),
          bash("touch late; git log -1 --format=%s"),
        ),
      }),
    });
    const task = await rig.submit();
    await task.approval();
    await rig.worker.stop();
    await rig.addWorker("other");
    await task.decide();
    expect(await task.delivered()).toEqual({
      "README.md": "Hello\n",
      outer: "1\n",
      inner: "1\n",
      seen: "1\n",
      late: "",
    });
    expect(resultsOf(rig.model.requests, "inner").at(-1)).toBe("mine");
    expect(textsOf(requestsOf(rig.model.requests, "inner").at(-1), "user").join()).toContain(
      "The sandbox was rebuilt",
    );
  });
});
