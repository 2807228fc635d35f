import type { MockForge, MockRepo } from "@nightjar/testing/gitlab";
import { describe, expect, test } from "vitest";
import type { Forge, Happening, Watch } from "../src/index.ts";
import type { Scene } from "./scene.ts";

export interface Stage {
  repo: MockRepo;
  forge: Forge;
  branch: string;
  commit: string;
  pullRequest: number;
  watch: Watch;
  /** What happened since the last call. */
  poll(): Promise<Happening[]>;
}

const HOUR_MS = 3_600_000;
let repoCount = 0;

/** A new repo with one pull request of ours, polled up to now. */
export async function setStage({ rig, owner, connect }: Scene<MockRepo>): Promise<Stage> {
  const repo = await rig.createRepo(owner, `stage-${++repoCount}`, {});
  const forge = connect(owner.token, repo.path);
  const branch = "nightjar/stage";
  const commit = await repo.commit(branch, {});
  const { number } = await forge.savePullRequest({
    branch,
    base: "main",
    title: "Fix",
    body: "",
    draft: false,
  });
  const watch = { label: "nightjar", pullRequests: [{ number, branch }] };
  let { cursor } = await forge.poll(null, watch);
  const poll = async (): Promise<Happening[]> => {
    const polled = await forge.poll(cursor, watch);
    cursor = polled.cursor;
    return polled.happenings;
  };
  return { repo, forge, branch, commit, pullRequest: number, watch, poll };
}

/** What every forge must do alike, but needs a clock, faults or a count of requests to show. */
export function describeMockContract(scene: () => Scene<MockRepo>, mock: () => MockForge): void {
  describe("polling over time", () => {
    test("reports nothing from before its start", async () => {
      const { repo, forge, watch, pullRequest } = await setStage(scene());
      const { writer } = scene();
      const number = await repo.openIssue(writer, { title: "Old", body: "", labels: ["nightjar"] });
      await repo.comment(writer, { kind: "issue", number }, "Old too.");
      await repo.review(writer, pullRequest, { state: "changesRequested", body: "And old." });
      const start = await forge.poll(null, watch);
      await repo.comment(writer, { kind: "issue", number }, "New.");
      const next = await forge.poll(start.cursor, watch);
      expect([...start.happenings, ...next.happenings]).toMatchObject([
        { type: "branchPushed" },
        { text: "New." },
      ]);
    });

    test("catches up after hours, over many pages, and repeats nothing", async () => {
      const { repo, poll } = await setStage(scene());
      const { writer } = scene();
      for (let count = 0; count < 5; count++) {
        const number = await repo.openIssue(writer, {
          title: "Many",
          body: "",
          labels: ["a", "b", "nightjar"],
        });
        for (const text of ["x", "y", "z"]) await repo.comment(writer, { kind: "issue", number }, text);
        mock().advance(HOUR_MS);
      }
      await repo.comment(writer, { kind: "issue", number: 3 }, "Just now.");
      mock().maxPageSize = 2;
      const found = Map.groupBy(await poll(), ({ type }) => type);
      mock().maxPageSize = 100;
      expect([...found].map(([type, all]) => [type, all.length]).sort()).toEqual([
        ["commented", 16],
        ["issueLabelled", 5],
        ["issueOpened", 5],
      ]);
      expect(await poll()).toEqual([]);
    });

    test("leaves out a label that came off again", async () => {
      const { repo, poll } = await setStage(scene());
      const number = await repo.openIssue(scene().writer, { title: "Oops", body: "", labels: ["nightjar"] });
      await repo.unlabel(scene().writer, number, "nightjar");
      expect(await poll()).toMatchObject([{ type: "issueOpened" }]);
    });

    test("waits for a long run of CI to end, and then costs two requests", async () => {
      const { repo, commit, poll } = await setStage(scene());
      const failed = { name: "lint", state: "failure" } as const;
      await repo.setStatuses(commit, [failed, { name: "unit", state: "pending" }]);
      for (let hours = 0; hours < 3; hours++) {
        expect(await poll()).toEqual([]);
        mock().advance(HOUR_MS);
      }
      await repo.setStatuses(commit, [failed, { name: "unit", state: "failure" }]);
      expect(await poll()).toMatchObject([{ type: "ciFailed", jobs: [{ name: "lint" }, { name: "unit" }] }]);

      mock().requests.length = 0;
      expect(await poll()).toEqual([]);
      expect(mock().requests).toHaveLength(2);
    });

    test("does not blame a new commit for the failure of the one before", async () => {
      const { repo, commit, branch, poll } = await setStage(scene());
      await repo.setStatuses(commit, [{ name: "unit", state: "failure" }]);
      await repo.commit(branch, {});
      expect(await poll()).toMatchObject([{ type: "branchPushed" }]);
    });

    test("reports a pull request that was closed unmerged, and passes over one that is gone", async () => {
      const { repo, pullRequest, watch, poll } = await setStage(scene());
      watch.pullRequests.unshift({ number: 999, branch: "gone" });
      await repo.close(pullRequest);
      expect(await poll()).toMatchObject([{ type: "pullRequestClosed", pullRequest, merged: false }]);
    });

    test("refuses a damaged cursor", async () => {
      await expect(scene().forge.poll("{}", { label: "x", pullRequests: [] })).rejects.toMatchObject({
        kind: "invalid",
      });
    });
  });

  test("does not take a fork's pull request of the same branch name for ours", async () => {
    const { repo, forge, branch, pullRequest } = await setStage(scene());
    for (const thread of repo.state.threads) thread.isFromFork = true;
    const saved = await forge.savePullRequest({
      branch,
      base: "main",
      title: "Ours",
      body: "",
      draft: false,
    });
    expect(saved).toMatchObject({ outcome: "opened", number: pullRequest + 1 });
  });
}
