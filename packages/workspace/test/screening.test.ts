import { expect, test } from "vitest";
import { BRANCH, denying, fixture, LINES, TestTask } from "./harness.ts";

const VALUE = "tok-5f2a9c71";
const KEY = "first line\nsecond line";
const SECRETS = [
  { name: "TOKEN", spellings: [VALUE, btoa(VALUE)] },
  { name: "KEY", spellings: [KEY] },
];

async function refusalOf(task: TestTask, command: string, message?: string): Promise<string> {
  await task.rewind(task.baseline);
  await task.step(command);
  const error = await task.push(message).catch((cause) => cause);
  expect(error, command).toMatchObject({ code: "withheld" });
  return error.message;
}

test("no kind of change to a path that Edit is denied is pushed, until the rule goes", async () => {
  const repo = await fixture({ "ci/flows/test.yml": LINES, "a.txt": "a\n", "app/.env": "A=1\n" });
  const hiding = { read: /\.env$/, edit: /\.env$/ };
  const policy = denying({ ...hiding, edit: /^(ci|cd)\/flows\/|\.env$/ });
  const task = await TestTask.start(repo, { policy });
  const changes = {
    "echo x > ci/flows/new.yml": "ci/flows/new.yml",
    "echo x >> ci/flows/test.yml": "ci/flows/test.yml",
    "chmod +x ci/flows/test.yml": "ci/flows/test.yml",
    "mv ci/flows/test.yml .": "ci/flows/test.yml",
    "rm -r ci; echo x > ci": "ci/flows/test.yml",
    "mkdir -p mine/flows; echo x > mine/flows/x.yml; ln -s mine cd": "cd",
    "rm ci/flows/test.yml": "ci/flows/test.yml",
  };
  for (const [command, path] of Object.entries(changes)) {
    expect(await refusalOf(task, command)).toBe(
      `The repo layer's rule Edit(test) denies changes to ${path}.`,
    );
  }
  expect(await repo.branches()).toEqual(["main"]);
  task.policy = denying(hiding);
  // A link may lead to a folder that holds a hidden file.
  await task.step("ln -s app current");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ "a.txt": "a\n", "app/.env": "A=1\n", current: "app" });
});

test("a secret is found wherever a commit holds it, and the refusal has only its name", async () => {
  const repo = await fixture({ "a.txt": "a\n", "has.txt": `${VALUE}\n` });
  const task = await TestTask.start(repo);
  task.secrets = SECRETS;
  const command = `
    echo ${VALUE} >> a.txt; printf '\\0\\377${VALUE}\\0' > binary; cp has.txt copy; printf ${VALUE} | base64 > encoded
    ln -s ${VALUE} link; printf ${VALUE} | sed 's/./&\\x00/g' > wide; mkdir in-${VALUE}; echo clean > in-${VALUE}/x
    printf '${KEY}' >> has.txt; echo clean > clean`;
  expect((await refusalOf(task, command, `Use ${VALUE}`)).split(/(?<=\.) /)).toEqual([
    "The value of the secret TOKEN is in a.txt, binary, copy, encoded, link, wide.",
    "The value of the secret KEY is in has.txt.",
    "The value of the secret TOKEN is in the path in-[TOKEN]/x.",
    "The value of the secret TOKEN is in the commit message.",
  ]);
  expect(await repo.branches()).toEqual(["main"]);
});

test("what the base, setup or people brought is not held against the agent", async () => {
  const held = `${VALUE}\n${LINES}`;
  const repo = await fixture({ "edited.txt": held, "moved.txt": `${held}m\n`, rc: LINES, "ci/x": "x\n" });
  const setup = `sed -i 1i${VALUE} rc; echo setup >> ci/x; echo ${VALUE} > .npmrc`;
  const task = await TestTask.start(repo, { setup, policy: denying({ edit: /^ci\// }) });
  task.secrets = SECRETS;
  await task.step(`echo ${VALUE} > gone; git add gone; git commit -m ${VALUE}; rm gone`);
  await task.step("mv moved.txt new.txt; echo more | tee -a edited.txt new.txt rc");
  await task.deliver();
  await repo.commit({ "ci/y": "y\n", "theirs.txt": held }, "Theirs", BRANCH);
  await task.merge();
  await task.step("echo more >> theirs.txt");
  await task.deliver();
  const delivered = await repo.filesAt(BRANCH);
  expect(delivered).toMatchObject({ rc: `${LINES}more\n`, "ci/x": "x\n", "theirs.txt": `${held}more\n` });

  // A branch that is made anew, as a fork's is, carries people's changes in the agent's commit.
  await repo.git("branch", "-D", BRANCH);
  await task.step("echo last > last");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ ...delivered, last: "last\n" });
  await task.step("echo mine >> ci/y");
  await expect(task.push()).rejects.toThrow("denies changes to ci/y.");
});
