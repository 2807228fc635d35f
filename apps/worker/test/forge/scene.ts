import type { CreateRepoRequest, EventOf, Task, UpdateForgeRequest } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import type { ForgeRig, RigRepo, RigThread } from "@nightjar/testing/forge-rig";
import { type ModelScript, type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { type Part, startStack } from "@nightjar/testing/stack";
import { expect } from "vitest";

export const FILES = {
  "add.js": "export const add = (a, b) => a - b;\n",
  "package.json": '{ "type": "module" }\n',
  "test/add.test.js": `import assert from "node:assert";
import test from "node:test";
import { add } from "../add.js";
test("adds", () => assert.equal(add(2, 3), 5));
`,
};
export const CHECK = "node --test";
export const FIX = "sed -i 's/a - b/a + b/' add.js";
const HOSTILE = "Done. cc @maintainer and @nightjar, closes #1. <img src=x>";

export const issueThread = (number: number): RigThread => ({ kind: "issue", number });
export const pullThread = (number: number): RigThread => ({ kind: "pullRequest", number });

/** Runs the command that the latest message gives as `RUN(...)`. With none, it only answers. */
export const obedient: ModelScript = ({ messages }): ScriptedReply => {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  if (turn.some(({ role }) => role === "tool")) return { text: HOSTILE };
  const command = /RUN\((.*)\)/.exec(turn.map(({ text }) => text).join("\n"))?.[1];
  return command
    ? { calls: [{ name: "Bash", input: { command } }] }
    : { text: `No change is needed. ${HOSTILE}` };
};

/** The real service with a scripted model, and a forge on which one person writes and another only reads. */
export async function startScene<Repo extends RigRepo>(
  cleanUp: AsyncDisposableStack,
  startForge: () => Promise<ForgeRig<Repo>>,
  parts: Part[] = ["up"],
) {
  const [forge, stack, model] = await Promise.all([
    startForge().then((started) => cleanUp.adopt(started, () => started.stop())),
    startStack({ parts, env: { NIGHTJAR_CONCURRENCY: "2" } }).then((started) =>
      cleanUp.adopt(started, () => started.stop()),
    ),
    startModelServer(obedient).then((started) => cleanUp.adopt(started, () => started.close())),
  ]);
  const api = new NightjarClient({ baseUrl: stack.url, token: stack.token });
  const prices = { input: 3, output: 15, cacheRead: 1, cacheWrite: 4 };
  await api.createModel({
    name: "openai-compatible/scripted",
    url: model.url,
    key: "key",
    contextTokens: 200_000,
    prices,
  });
  const maintainer = await forge.createUser("maintainer", "Test Maintainer");
  const reader = await forge.createUser("reader");
  let repos = 0;

  /** The service uses the maintainer's own token, so its comments and theirs have one author. */
  async function addRepo(settings: UpdateForgeRequest, fields: Partial<CreateRepoRequest> = {}) {
    const remote = await forge.createRepo(maintainer, `shop-${++repos}`, FILES);
    const credential = { type: "token", token: maintainer.token } as const;
    const { id } = await api.createRepo({ url: remote.url, credential, repairRounds: 0, ...fields });
    const { webhook } = await api.updateForge(id, settings);
    const tasks = async () => (await api.listTasks({ repoId: id })).items;
    const outcomes = async () => (await api.getForge(id)).recent.map(({ outcome }) => outcome);

    /** Waits until the repo's only task has finished that turn. */
    async function finishes(turn: number): Promise<Task> {
      const standing = async () =>
        (await tasks()).map((task) => [task.turn, task.status, task.reason?.message]);
      await expect.poll(standing, { timeout: 100_000 }).toEqual([[turn, "finished", undefined]]);
      return (await tasks())[0] as Task;
    }
    async function pullRequest() {
      const [only, ...others] = await remote.pullRequests();
      if (!only || others.length > 0) throw new Error("There is not exactly one pull request.");
      return only;
    }
    return {
      ...{ id, remote, tasks, outcomes, finishes, pullRequest },
      webhook: webhook ?? { url: "", secret: "" },
      hears: (outcome: string) => expect.poll(outcomes).toContainEqual(expect.stringContaining(outcome)),
      ourComments: async (thread: RigThread) =>
        (await remote.comments(thread))
          .map(({ text }) => text)
          .filter((text) => text.startsWith("<!-- nightjar")),
    };
  }

  async function messages(taskId: string) {
    const { items } = await api.listEvents(taskId);
    return items
      .filter((event): event is EventOf<"message.sent"> => event.type === "message.sent")
      .map(({ data }) => data);
  }
  return { forge, stack, api, maintainer, reader, addRepo, messages };
}
