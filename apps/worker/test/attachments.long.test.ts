import type { FixtureFiles } from "@nightjar/testing/git-fixtures";
import type { ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { uncommitted } from "@nightjar/testing/uncommitted";
import { expect, test } from "vitest";
import { ADMIN, bash, DONE, PNG, startRig, steps, textsOf } from "./harness.ts";

type Rig = Awaited<ReturnType<typeof startRig>>;

const uploader = "someone";

async function upload({ store }: Rig, name: string, content: Buffer | string): Promise<string> {
  const imageType = content === PNG ? "image/png" : null;
  return (await store.uploads.create(uploader, { name, imageType, bytes: Buffer.from(content) })).id;
}

async function patchOf(rig: Rig, files: FixtureFiles) {
  const { bytes, commit } = await uncommitted(rig.git, files);
  return { uploader, patch: { uploadId: await upload(rig, "changes.patch", bytes), commit } };
}

async function images(rig: Rig, count: number) {
  return {
    uploader,
    attachments: await Promise.all(Array.from({ length: count }, () => upload(rig, "a.png", PNG))),
  };
}

const imagesIn = (request?: SeenRequest) =>
  JSON.stringify(request?.body).split(PNG.toString("base64")).length - 1;

test("the patch and the files are there on another worker, after a rewind to the prompt, and in a fork at the baseline", async () => {
  const look = bash("cat draft.txt /var/nightjar/attachments/*/*; git status --short");
  const rig = await startRig({ script: ({ messages }) => (messages.at(-1)?.role === "tool" ? DONE : look) });
  const seen = () => textsOf(rig.model.requests.at(-1), "tool").at(-1)?.trim();
  const task = await rig.submit({
    ...(await patchOf(rig, { "draft.txt": "draft\n" })),
    attachments: [await upload(rig, "log", "first\n")],
  });
  const delivered = { "README.md": "Hello\n", "draft.txt": "draft\n" };
  expect(await task.delivered()).toEqual(delivered);

  await rig.worker.stop();
  await rig.addWorker("another-disk");
  await rig.store.commands.message(task.id, "More", ADMIN, {
    uploader,
    attachments: [await upload(rig, "log", "second\n")],
  });
  await task.settles("finished");
  expect(seen()).toBe("draft\nfirst\nsecond\n?? draft.txt");

  const [baseline] = await task.all("checkpoint.saved");
  const fork = rig.follow(
    (await rig.store.commands.fork(task.id, { seq: baseline?.seq ?? 0, text: "Fork" }, ADMIN)).id,
  );
  expect(await fork.delivered()).toEqual(delivered);
  expect(seen()).toBe("draft\nfirst\n?? draft.txt");

  await rig.store.commands.rewind(task.id, { seq: 1, text: "Anew" }, ADMIN);
  expect(await task.delivered()).toEqual(delivered);
  expect(seen()).toMatch(/^draft\nfirst\n/);
  expect(textsOf(rig.model.requests.at(-1), "user")[0]).toContain(
    'uncommitted changes to these files: "draft.txt"',
  );
  expect(await task.diff()).toMatch(/^diff --git a\/draft.txt.*\+draft\n$/s);
});

test("a patch that conflicts with the tip starts from its own commit, and a denied one fails before any sandbox", async () => {
  const rig = await startRig({
    script: steps(),
    repo: { settings: { permissions: { deny: ["Edit(./ci/**)"] } } },
  });
  const [mine, denied] = [
    await patchOf(rig, { "README.md": "Mine\n" }),
    await patchOf(rig, { "ci/run.sh": "true\n" }),
  ];
  await rig.git.commit({ "README.md": "Theirs\n" });

  const task = await rig.submit(mine);
  expect(await task.delivered()).toEqual({ "README.md": "Mine\n" });
  expect((await task.get()).baseCommit).toBe(mine.patch.commit);
  expect((await task.all("notice")).map(({ data }) => data.message)).toContainEqual(
    expect.stringContaining("conflict with newer commits of main in README.md"),
  );

  const refused = await rig.submit(denied);
  expect((await refused.settles("failed", "patchRefused")).reason?.message).toContain("ci/run.sh");
  expect(await refused.all("sandbox.started")).toEqual([]);
});

test("a secret in a patch is never pushed, and one in an attached file does not reach the sandbox", async () => {
  const value = "a-long-secret-value";
  const rig = await startRig({ script: steps(bash("rev /var/nightjar/attachments/1/log")) });
  await rig.store.repoSecrets.save(rig.repo.id, { name: "TOKEN", value, kind: "setup" });
  const task = await rig.submit({
    ...(await patchOf(rig, { "a.env": `${value}\n` })),
    attachments: [await upload(rig, "log", `${value}\n`)],
  });
  expect((await task.settles("waiting")).reason?.message).toContain("TOKEN is in a.env");
  expect(await rig.git.branches()).toEqual(["main"]);
  expect(textsOf(rig.model.requests[1], "tool")).toEqual([expect.stringContaining("NEKOT")]);
});

test.each<[string, ScriptedReply]>([
  ["takes no images", { status: 500, body: { error: { message: "image input is not supported" } } }],
  ["refuses without saying why", { status: 400, body: { error: { message: "Bad request" } } }],
  ["limits a request's bytes", { status: 413, body: "Request Entity Too Large" }],
])("with a server that %s, the task goes on with the image's path", async (_name, refusal) => {
  const rig = await startRig({ script: (request) => (imagesIn(request) > 0 ? refusal : DONE) });
  await (await rig.submit(await images(rig, 1))).settles("finished");
  expect(rig.model.requests.map(imagesIn)).toEqual([1, 0]);
  expect(textsOf(rig.model.requests[1], "user").at(-1)).toContain(
    "/1/a.png (70 bytes, an image that is not shown)",
  );
});

test("images that do not fit the window are left out, and a later one that fits is shown", async () => {
  const rig = await startRig({ script: () => DONE, model: { contextTokens: 16_000 } });
  const task = await rig.submit(await images(rig, 10));
  await task.settles("finished");
  await rig.store.commands.message(task.id, "Just this one", ADMIN, await images(rig, 1));
  await task.settles("finished");
  expect(rig.model.requests.map(imagesIn)).toEqual([0, 1]);
});
