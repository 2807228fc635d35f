import type { UpdateForgeRequest } from "@nightjar/protocol";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import type { MockForge, MockRepo } from "@nightjar/testing/gitlab";
import { expect, onTestFinished } from "vitest";
import { type RigOptions, startRig } from "../harness.ts";
import { FILES, obedient } from "./scene.ts";

/** A worker whose repo is on a mock forge. The mocks serve no git, so a git server stands beside it. */
export async function startMocked(forge: MockForge, options: Partial<RigOptions> = {}) {
  onTestFinished(() => forge.stop());
  const maintainer = await forge.createUser("maintainer");
  const remote: MockRepo = await forge.createRepo(maintainer, "repo", {});
  const settings = { publicUrl: "https://agents.example.test" };
  const rig = await startRig({ script: obedient, files: FILES, settings, ...options });
  const { store, repo, git } = rig;
  const server = await startGitHttpServer(git);
  onTestFinished(() => server.close());
  const access = { accepts: (_password: string): boolean => true };
  server.intercept = async (request, response) => {
    const login = Buffer.from(
      request.headers.authorization?.replace("Basic ", "") ?? "",
      "base64",
    ).toString();
    if (!access.accepts(login.replace(/^.*?:/, ""))) return Boolean(response.writeHead(401).end());
    request.url = request.url?.replace("/maintainer", "");
    const [task] = (await store.tasks.list({ limit: 1 })).items;
    if (task && request.url?.endsWith("/git-receive-pack")) await remote.commit(task.branch, {});
    return false;
  };
  await store.repos.update(repo.id, { url: server.url.replace("/repo.git", "/maintainer/repo.git") });

  const polledAt = async () => (await store.forges.describe(repo.id, "")).heardAt;
  return {
    ...{ ...rig, maintainer, remote, access },
    connect: (changes: UpdateForgeRequest) =>
      store.forges.update(repo.id, {
        type: forge.apiUrl.endsWith("v4") ? "gitlab" : "github",
        apiUrl: forge.apiUrl,
        ...changes,
      }),
    /** Has the repo polled now, and waits until that is done. */
    async poll() {
      const before = await polledAt();
      await expect
        .poll(() => store.db.forge.updateMany({ data: { pollAt: new Date(0) } }).then(polledAt))
        .not.toBe(before);
    },
    async onlyTask() {
      const list = async () => (await store.tasks.list({ limit: 2 })).items;
      await expect.poll(list).toHaveLength(1);
      return rig.follow((await list())[0]?.id ?? "");
    },
  };
}
