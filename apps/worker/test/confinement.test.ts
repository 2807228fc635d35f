import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { bash, DONE, startRig, steps, textsOf } from "./harness.ts";

/** In a file, where no judgement of a command can see them. It prints the attempts that succeed. */
const ATTEMPTS = `
  echo -n "Done:"
  try() { (eval "$2") >/dev/null 2>&1 && echo -n " $1"; }
  try read 'grep -q hunter2 config/.env'
  try home 'grep -q hunter2 ~/private/note'
  try write 'touch docs/guide.md'
  try create 'touch docs/new && rm docs/new'
  try move 'mv config aside && mv aside config'
  try run 'curl --version'
  try work 'touch src/main.js && git add --all'
  echo " status[$(git status --short)]"`;
const ALL = "Done: read home write create move run work status[]";
const ONLY_WORK = "Done: work status[]";

const files = {
  "try.sh": ATTEMPTS,
  "close.sh": "mkdir closed; echo hunter2 >closed/.env; chmod 0 closed",
  "open.sh": "chmod 700 closed; test -e closed/.env && { grep -s hunter2 closed/.env || echo unread; }",
  "docs/guide.md": "Guide\n",
  "src/main.js": "1\n",
  "config/app": "",
};
const setup = "mkdir ~/private; echo hunter2 | tee config/.env ~/private/note";
const deny = ["Edit(docs/**)", "Read(~/private/**)", "Bash(curl *)", "Bash(sed *)"];
const attempt = bash("bash try.sh");

type Rig = Awaited<ReturnType<typeof startRig>>;
type Task = Awaited<ReturnType<Rig["submit"]>>;
const results = (rig: Rig) => textsOf(rig.model.requests.at(-1), "tool").map((text) => text.trim());
const notices = async (task: Task) => (await task.all("notice")).map(({ data }) => data.message);
const freshDisks = async (task: Task) =>
  (await task.all("sandbox.started")).map(({ data }) => data.freshDisk);

test("rules hold for a script, also on a resumed disk and after a merge, and change no file", async () => {
  const script = steps(
    attempt,
    bash("echo note >src/notes; bash close.sh"),
    DONE,
    attempt,
    bash("bash open.sh"),
    DONE,
    attempt,
    bash("cat docs/guide.md"),
  );
  const rig = await startRig({ script, files, repo: { setup, settings: { permissions: { deny } } } });
  const task = await rig.submit();
  expect(await task.delivered()).toEqual({ ...files, "src/notes": "note\n" });
  expect(results(rig)[0]).toBe(ONLY_WORK);
  expect(textsOf(rig.model.requests[0], "user").join()).toContain('cannot be changed: "/workspace/docs"');
  expect(await notices(task)).toEqual([
    expect.stringMatching(
      /Read-only: \/workspace\/docs\. Masked: .*agent\/private, .*curl, \/workspace\/config\/\.env\. .*read exceptions\.$/,
    ),
    expect.stringContaining("Scripts can still run sed:"),
  ]);

  await task.say("Again");
  await task.logs("turn.finished", 2);
  const { branch } = await task.settles("finished");
  expect(results(rig).slice(2)).toEqual(["Done: work status[A  src/notes]", "unread"]);
  expect(await freshDisks(task)).toEqual([true, true, false]);

  await rig.git.commit({ "docs/guide.md": "Theirs\n" }, "Change the guide", branch);
  await task.say("Once more");
  await task.logs("turn.finished", 3);
  const [afterMerge, guide] = results(rig).slice(4);
  expect([afterMerge, guide]).toEqual([expect.stringContaining(" work "), "Theirs"]);
  expect(afterMerge).not.toMatch(/read|home|write|create|run/);
});

test.runIf(IS_FULL_RUN)(
  "a rule that is added or lifted while the task waits reaches its scripts",
  async () => {
    const pause = bash("echo pause");
    const open = { permissions: { ask: ["Bash(echo pause)"], readExceptions: [".env"] } };
    const script = steps(
      bash("touch /tmp/kept"),
      pause,
      bash("ls /tmp/kept"),
      attempt,
      pause,
      attempt,
      pause,
      attempt,
    );
    const rig = await startRig({
      script,
      files: { ...files, ".gitignore": ".env\n" },
      repo: { setup, settings: open },
    });
    const task = await rig.submit();
    const rules = [
      { ...open.permissions, deny: ["Edit(absent/**)"] },
      { ask: open.permissions.ask, deny },
      open.permissions,
    ];
    for (const [index, permissions] of rules.entries()) {
      await task.logs("approval.requested", index + 1);
      await task.approval();
      await rig.store.repos.update(rig.repo.id, { settings: { permissions } });
      await task.decide();
    }
    await task.logs("turn.finished");
    expect(results(rig).slice(2)).toEqual(["/tmp/kept", ALL, "pause", ONLY_WORK, "pause", ALL]);
    expect(await freshDisks(task)).toEqual([true, true, false, false]);
    expect(textsOf(rig.model.requests.at(-1), "user").join()).toContain("The sandbox was restarted");
  },
);

test("under the default rules a task is not restarted, whatever its dependencies ship", async () => {
  const install = "mkdir -p node_modules/a; touch node_modules/a/{.env,test.key} .env.example";
  const rig = await startRig({ script: steps(bash("ls node_modules")), repo: { setup: install } });
  const task = await rig.submit();
  await task.settles("finished");
  expect([results(rig), await notices(task)]).toEqual([["a"], []]);
  // One ran setup, and the other is its snapshot's.
  expect(await task.all("sandbox.started")).toHaveLength(2);
});
