import { type Page, type Proposal, type Repo, SERVICE_RECIPES, type Task } from "@nightjar/protocol";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { afterAll, expect, test } from "vitest";
import {
  addTask,
  BEARER,
  createInstallation,
  metric,
  refusal,
  signInAs,
  storedRows,
  TOKEN,
} from "./harness.ts";
import { watch } from "./sockets.ts";

const PASSWORD = "s3cret-of-the-registry";
const imageLogin = { username: "robot", password: PASSWORD };

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const fixture = stack.adopt(await createRepo({ "go.mod": "module shop\n" }), (made) => made.remove());
const gitServer = stack.adopt(await startGitHttpServer(fixture, { token: "git-token" }), (made) =>
  made.close(),
);
const api = await stack.use(await createInstallation()).addApi();
const register = (fields: object = {}) => api.call<Repo>("POST repos", { url: gitServer.url, ...fields });

test("an environment is kept, and what does not fit is refused by name", async () => {
  const fields = { sudo: true, cpus: 0.5, variables: { CI: "1" }, services: [SERVICE_RECIPES.redis] };
  const { body } = await register(fields);
  expect((await api.call(`PATCH repos/${body.id}`, { memoryMb: 512 })).body).toEqual({
    ...body,
    environmentHash: expect.not.stringContaining(body.environmentHash),
    memoryMb: 512,
  });
  expect(body).toMatchObject(fields);
  const wrong = {
    image: "-x",
    variables: { HOME: "/" },
    services: [{ ...SERVICE_RECIPES.redis, ready: "" }],
  };
  expect(refusal(await register(wrong))).toEqual([400, "image", "variables.HOME", "services.0.ready"]);
});

test("an image's login never comes back, and follows the image to no other registry", async () => {
  expect(refusal(await register({ imageLogin }))).toEqual([422, "imageLogin"]);
  const made = await register({ image: "images.test/team/app:1", imageLogin });
  const change = (fields: object) => api.call<Repo>(`PATCH repos/${made.body.id}`, fields);
  expect(made.body.imageLogin).toEqual({ username: "robot" });
  expect((await change({ image: "images.test/other:2" })).status).toBe(200);
  expect(await api.store.repos.imageLogin(made.body.id)).toEqual(imageLogin);
  for (const image of [null, "other.test/app", "images.test:5000/app", "images.test", "team/images.test"])
    expect(refusal(await change({ image })), String(image)).toEqual([422, "imageLogin"]);

  expect((await change({ image: "team/app", imageLogin })).status).toBe(200);
  expect((await change({ image: "node:24.1" })).status).toBe(200);
  for (const image of ["localhost/app", "Host/app"])
    expect(refusal(await change({ image })), image).toEqual([422, "imageLogin"]);
  expect([made.text, await storedRows(api), ...api.logLines].join()).not.toContain(PASSWORD);
  expect((await change({ image: null, imageLogin: null })).body).toMatchObject({
    image: null,
    imageLogin: null,
  });
});

test("a proposal saves nothing, needs an admin, and says why a repo cannot be read", async () => {
  const { id } = (await register()).body;
  const route = `POST repos/${id}/proposal`;
  const unread = await api.call(route);
  expect([refusal(unread), unread.body.detail]).toEqual([[422], expect.stringMatching(/credential|token/)]);

  const { body: repo } = await api.call(`PATCH repos/${id}`, {
    credential: { type: "token", token: "git-token" },
  });
  expect((await api.call<Proposal>(route)).body.found).toMatchObject([{ path: "go.mod" }]);
  expect((await api.call(`GET repos/${id}`)).body).toEqual(repo);
  expect(refusal(await api.call(route, undefined, await signInAs(api, "member")))).toEqual([403]);
});

test("a rehearsal needs no model, takes no conversation, and is not counted among the tasks", async () => {
  const watcher = await watch(api, { token: TOKEN });
  const { id: repoId } = (await register()).body;
  const rehearse = (id: string) =>
    api.call<Task>(`POST repos/${id}/rehearsals`, undefined, { ...BEARER, "idempotency-key": "once" });
  const { status, body } = await rehearse(repoId);
  expect([status, body]).toMatchObject([201, { kind: "rehearsal", repoId, status: "queued" }]);
  expect((await rehearse(repoId)).body).toEqual(body);
  expect(refusal(await rehearse(body.id))).toEqual([404]);

  const task = await addTask(api);
  const listed = async (query: string) =>
    (await api.call<Page<Task>>(`GET tasks?${query}`)).body.items.map(({ id }) => id);
  expect([await listed(""), await listed(`kind=rehearsal&repoId=${repoId}`)]).toEqual([[task.id], [body.id]]);
  expect(await metric(api, 'nightjar_tasks{status="queued"}')).toBe(1);
  await expect.poll(() => [...new Set(watcher.tasks.map(({ id }) => id))]).toEqual([task.id]);

  const path = `tasks/${body.id}`;
  const refused = [
    await api.call(`POST ${path}/messages`, { text: "Go on" }),
    await api.call(`POST ${path}/rewind`, { seq: 1 }),
    await api.call(`POST ${path}/fork`, { seq: 1, text: "Go on" }),
    await api.call(`POST ${path}/compact`),
    await api.call(`PATCH ${path}`, { mode: "plan" }),
  ];
  expect(refused.map(refusal)).toEqual(refused.map(() => [409]));
  expect((await api.call<Task>(`POST ${path}/cancel`)).body.status).toBe("cancelled");
  expect((await api.call(`DELETE ${path}`)).status).toBe(204);
});
