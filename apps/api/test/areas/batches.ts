import { startGitHub } from "@nightjar/testing/github";
import { type ApiNode, step } from "../harness.ts";
import type { Area } from "./area.ts";

const TIMING = { cron: "0 3 1 1 *", timeZone: "Europe/Berlin" };
const BY = { id: null, name: "Admin" };
const LATER = "2099-01-01T18:00:00Z";

/** A repo on a mock of GitHub, with one open issue. */
export async function repoWithIssue({ store }: ApiNode, issue: { title: string; body: string }) {
  const github = await startGitHub();
  const owner = await github.createUser("owner");
  const remote = await github.createRepo(owner, "shop", { "a.txt": "a\n" });
  const number = await remote.openIssue(owner, issue);
  const { id: repoId } = await store.repos.create({ name: "forged", url: remote.url });
  const auth = { type: "token", token: owner.token } as const;
  await store.forges.update(repoId, { type: "github", apiUrl: github.apiUrl, auth });
  return { repoId, number, [Symbol.asyncDispose]: () => github.stop() };
}

export const batches: Area = {
  async samples({ api: { store }, task: { repoId, teamId } }) {
    const tasks = [{ repoId, prompt: "Fix it" }];
    const name = "Tonight";
    const batch = await store.batches.create({ name, tasks, startAt: LATER, rehearse: false }, BY);
    const schedule = await store.schedules.create(
      { name, ...TIMING, tasks },
      { author: BY, authorTokenId: null },
    );
    return {
      previewBatch: ["POST batch-previews", { teamId, repoId, list: "Fix it" }],
      createBatch: ["POST batches", { name, teamId, tasks, startAt: LATER, rehearse: false }],
      updateBatch: [`PATCH batches/${batch.id}`, { name, startAt: LATER }],
      resumeBatch: [`POST batches/${batch.id}/resume`, { deadline: LATER }],
      dropDependency: [`POST batches/${batch.id}/drop-dependency`, { taskId: batch.entries[0]?.task.id }],
      previewSchedule: ["POST schedule-previews", TIMING],
      createSchedule: ["POST schedules", { name, teamId, ...TIMING, tasks }],
      updateSchedule: [`PATCH schedules/${schedule.id}`, { name, ...TIMING }],
    };
  },

  async tour({ api, task: { teamId } }, { batches }) {
    await using forged = await repoWithIssue(api, { title: "Sums are off", body: "By one." });
    const { repoId, number: issue } = forged;
    await batches.listIssues(repoId);
    const { tasks } = await batches.previewBatch({ teamId, repoId, list: "Fix it" });
    const made = await batches.createBatch({
      name: "Tonight",
      tasks: [...tasks, { repoId, issue, after: 0 }],
    });
    const [first = "", second = ""] = made.entries.map(({ task }) => task.id);
    await (await api.store.acquireLease(first, 600_000))?.append(step());
    await api.store.batches.update(made.id, { maxUsd: 0.1 });
    await batches.dropDependency(made.id, { taskId: second });
    await batches.listBatches();
    await batches.resumeBatch(made.id);
    await batches.updateBatch(made.id, { maxToReview: 5 });
    await batches.getBatch(made.id);
    await batches.cancelBatch(made.id);

    await batches.previewSchedule(TIMING);
    const { id } = await batches.createSchedule({
      ...{ name: "Nightly", ...TIMING, tasks: [{ repoId, prompt: "Update" }] },
      ...{ mode: "dontAsk", settings: { permissions: { allow: ["Bash(make:*)"] } }, limits: { maxSteps: 9 } },
    });
    await batches.runSchedule(id);
    await batches.updateSchedule(id, { paused: true });
    await batches.listFirings(id);
    await batches.listSchedules();
    await batches.getSchedule(id);
    await batches.deleteSchedule(id);
  },
};
