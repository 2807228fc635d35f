import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { ADMIN, bash, DONE, startRig, steps, textsOf } from "../harness.ts";
import { portOf } from "../network/support.ts";
import { startProving } from "./support.ts";

const files = { "answer.txt": "41\n", "docs/guide.md": "Guide\n", "lib/marker": "" };
const IS_SOUND = "! grep wrong answer.txt";

type Followed = Awaited<ReturnType<Awaited<ReturnType<typeof startRig>>["submit"]>>;
const runsOf = async (task: Followed) =>
  (await task.all("check.finished")).map(({ data }) => `${data.on}: ${data.command}`);

/** A check that says when it has begun, and ends when it is let go. */
async function startLatch() {
  const { promise: opened, resolve: open } = Promise.withResolvers<void>();
  let arrivals = 0;
  const port = await portOf(
    createServer((_, reply) => {
      arrivals++;
      void opened.then(() => reply.end());
    }),
  );
  return {
    open,
    reached: (count = 1) => expect.poll(() => arrivals).toBe(count),
    wait: `curl -fsS --noproxy '' http://localhost:${port}/`,
    settings: { sandbox: { network: { allowedDomains: [`localhost:${port}`] } } },
  };
}

test("a failure goes back to the agent, and the full tier and the push wait for its repair", async () => {
  const slow = { command: "test -f marker && test -f ../built", folder: "lib", tier: "full" as const };
  const docs = { command: "false", name: "Docs", paths: ["docs/"] };
  const rig = await startRig({
    files: { ...files, ".gitignore": "built\n", ".env": "KEY=value\n" },
    repo: { checks: [slow, "test ! -e .env && touch built", docs, IS_SOUND] },
    script: steps(bash("echo wrong >answer.txt"), DONE, bash("echo 42 >answer.txt"), { text: "Mended." }),
  });
  const task = await rig.submit();
  const { verdict, branch, commit } = await task.settles("finished");
  expect(verdict).toBe("verified");
  expect(textsOf(rig.model.requests.at(-1), "user").join("\n")).toMatch(
    /Check: ! grep wrong answer.txt\nIt failed with exit code 1. It passes on the base.\nIts output:\nwrong\n.*round 1 of 2/s,
  );
  const [first, last] = (await task.all("proof.finished")).map(({ data }) => data);
  expect(first.checks.map(({ result }) => result)).toEqual(["notRun", "passed", "notRun", "failed"]);
  expect(last).toMatchObject({ commit, repairRounds: 1, agentSummary: "Mended." });
  expect(last.checks.map(({ result }) => result)).toEqual(["passed", "passed", "notRun", "passed"]);
  expect(last.checks[2].detail).toBe("The change touches none of its paths.");
  expect((await runsOf(task)).filter((run) => run.includes("marker"))).toHaveLength(2);
  expect(await rig.git.git("rev-list", "--count", `main..${branch}`)).toBe("1");
  expect(await rig.git.git("log", "-1", "--format=%(trailers:key=Requested-by)", branch)).toContain("Admin");
  expect((await rig.store.proofs.get(task.id)).hiddenFiles).toEqual({ paths: [".env"], count: 1 });

  const second = await rig.submit();
  await second.settles("finished");
  expect((await runsOf(second)).filter((run) => run.startsWith("base"))).toEqual([]);
});

test("a push that needs approval is of the very commit that was proved, on whichever worker", async () => {
  const rig = await startRig({
    files,
    repo: { checks: [IS_SOUND], pushNeedsApproval: true },
    script: steps(bash("echo 43 >answer.txt"), DONE, bash("echo 42 >answer.txt"), DONE),
  });
  const task = await rig.submit();
  await task.decide({ decision: "deny", note: "One less" });
  await task.logs("approval.requested", 2);
  expect(textsOf(rig.model.requests.at(-1), "user").join("\n")).toContain(
    "did not approve it and said: One less",
  );
  const asked = await task.decide({ decision: "deny" });
  expect(asked).toMatchObject({ kind: "push", verdict: "verified" });
  expect(await task.settles("finished")).toMatchObject({ held: "denied", verdict: "verified", commit: null });
  expect(await rig.git.branches()).toEqual(["main"]);

  await task.say("Push it after all");
  const again = await task.approval();
  const runs = await runsOf(task);
  await rig.worker.stop();
  await rig.addWorker("other");
  await task.decide();
  expect(await task.settles("finished")).toMatchObject({
    held: null,
    commit: again.kind === "push" && again.commit,
  });
  expect(await runsOf(task)).toEqual(runs);
});

test("changed manifests are set up again, without setup's own secrets, for that proof alone", async () => {
  const rig = await startProving({
    files: { "requirements.txt": "a\n", "needs.txt": "a\n" },
    repo: {
      setup: 'cp requirements.txt ~/installed; echo "token:$(test -z "$TOKEN" || echo yes)"',
      checks: ["cmp needs.txt ~/installed"],
    },
  });
  await rig.store.repoSecrets.save(rig.repo.id, {
    name: "TOKEN",
    kind: "setup",
    value: randomUUID(),
  });
  const adding = await rig.prove("echo b | tee -a requirements.txt needs.txt");
  expect(adding.proof).toMatchObject({
    verdict: "verified",
    setupRanAgain: true,
    flags: [{ kind: "dependencies" }],
  });
  expect((await adding.task.all("setup.finished")).map(({ data }) => data.output)).toEqual([
    "token:yes\n",
    "token:\n",
  ]);

  const installing = await rig.prove("cat ~/installed; echo b | tee -a ~/installed >>needs.txt");
  expect((await installing.task.all("tool.finished"))[0].data.text.trim()).toBe("a");
  expect(installing.proof).toMatchObject({ verdict: "failing", setupRanAgain: false });
});

test.runIf(IS_FULL_RUN)(
  "a new install shows a dropped dependency, and a setup that the change breaks fails it",
  async () => {
    const rig = await startProving({
      files: { "requirements.txt": "a\nb\n" },
      repo: {
        setup: "! grep nonesuch requirements.txt || exit 3; cat requirements.txt >>~/installed",
        checks: ["grep b ~/installed"],
      },
    });
    expect((await rig.prove("echo a >requirements.txt")).verdict).toBe("failing");
    expect((await rig.prove("echo nonesuch >>requirements.txt")).proof).toMatchObject({
      verdict: "failing",
      headline: expect.stringContaining("Setup ran again for these files, and failed with exit code 3."),
    });
  },
);

test("a check that is flaky, rewrites files, hangs, is blocked or cannot run is shown as that", async () => {
  const onChange = (command: string) => `if test -e changed; then ${command}; fi`;
  const rig = await startProving({
    files,
    repo: {
      repairRounds: 0,
      checks: [
        "test -e /tmp/warm || { touch /tmp/warm; false; }",
        onChange("grep -q tidy answer.txt || { echo tidy >answer.txt; false; }"),
        { command: onChange("sleep 600"), timeoutMinutes: 0.05 },
        "curl -fsS http://api.test/",
        "no-such-runner",
        { command: "true", folder: "gone" },
      ],
    },
  });
  const { proof } = await rig.prove("touch changed");
  expect(proof.checks.map(({ result }) => result)).toEqual(
    "flaky failed timedOut couldNotRun couldNotRun couldNotRun".split(" "),
  );
  expect(proof).toMatchObject({
    verdict: "failing",
    hosts: [{ host: "api.test", port: 80, allowed: false }],
  });
  expect(proof.checks[3].runs[0].blockedHosts).toEqual(["api.test:80"]);
});

test.runIf(IS_FULL_RUN)(
  "when people push during a proof, what lands on their commit is proved again",
  async () => {
    const latch = await startLatch();
    const rig = await startRig({
      files,
      repo: {
        checks: [`if grep 43 answer.txt; then ${latch.wait}; fi; test ! -e theirs`],
        settings: latch.settings,
        repairRounds: 0,
      },
      script: steps(bash("echo 42 >answer.txt"), DONE, bash("echo 43 >answer.txt"), DONE),
    });
    const task = await rig.submit();
    const { branch, verdict } = await task.settles("finished");
    expect(verdict).toBe("verified");
    await task.say("One more");
    await latch.reached();
    await rig.git.commit({ theirs: "" }, "Add a file", branch);
    latch.open();
    const { commit } = await task.settles("finished");
    expect(await rig.store.proofs.get(task.id)).toMatchObject({ commit, verdict: "failing", pushed: true });
    expect(await task.delivered()).toMatchObject({ theirs: "", "answer.txt": "43\n" });
  },
);

test.runIf(IS_FULL_RUN)(
  "a proof goes on from its log on another worker, and a cancel pushes nothing",
  async () => {
    const latch = await startLatch();
    const slow = { command: `if test -e changed; then ${latch.wait}; fi`, tier: "full" as const };
    const rig = await startRig({
      files,
      repo: { checks: [slow], settings: latch.settings },
      script: steps(bash("touch changed")),
    });
    const task = await rig.submit();
    await latch.reached();
    await rig.worker.stop();
    await rig.addWorker("other");
    await latch.reached(2);
    await rig.store.commands.cancel(task.id, ADMIN);
    await task.settles("cancelled");
    expect(await rig.git.branches()).toEqual(["main"]);
    expect((await runsOf(task)).map((run) => run.split(":")[0])).toEqual(["base", "change", "change"]);
    latch.open();
    await task.say("Go on");
    expect((await task.settles("finished")).verdict).toBe("verified");
  },
);

test.runIf(IS_FULL_RUN)("a message during the last check holds the push back", async () => {
  const latch = await startLatch();
  const rig = await startRig({
    files,
    repo: { checks: [`if grep wrong answer.txt; then ${latch.wait}; fi`], settings: latch.settings },
    script: steps(bash("echo wrong >answer.txt"), DONE, bash("echo 42 >answer.txt"), DONE),
  });
  const task = await rig.submit();
  await latch.reached();
  await task.say("No, it is 42");
  latch.open();
  const { branch } = await task.settles("finished");
  expect(await rig.git.git("rev-list", "--count", `main..${branch}`)).toBe("1");
  expect(await task.delivered()).toMatchObject({ "answer.txt": "42\n" });
});

test.runIf(IS_FULL_RUN)("a repair sees what people pushed during the turn", async () => {
  const latch = await startLatch();
  const rig = await startRig({
    files,
    repo: { checks: ["test ! -e wanted || cmp wanted answer.txt"], settings: latch.settings },
    script: steps(
      bash("echo 42 >answer.txt"),
      DONE,
      bash(`${latch.wait}; touch more`),
      DONE,
      bash("cp wanted answer.txt"),
    ),
  });
  const task = await rig.submit();
  const { branch } = await task.settles("finished");
  await task.say("One more");
  await latch.reached();
  await rig.git.commit({ wanted: "43\n" }, "Add a file", branch);
  latch.open();
  expect((await task.settles("finished")).verdict).toBe("verified");
  expect(await task.delivered()).toMatchObject({ "answer.txt": "43\n" });
});

test.runIf(IS_FULL_RUN)("tests do not meet a build that setup made of the base", async () => {
  const rig = await startProving({
    files: { ...files, Makefile: "install:\n\tcp answer.txt ~/built\n" },
    repo: { setup: "make install", checks: ["! grep wrong ~/built"] },
  });
  expect((await rig.prove("echo wrong >answer.txt")).proof).toMatchObject({
    verdict: "failing",
    setupRanAgain: true,
  });
});
