import { inflateSync } from "node:zlib";
import type { ModelScript } from "@nightjar/testing/model-server";
import { ADMIN, bash, DONE, type RigOptions, startRig, textsOf } from "./harness.ts";

export const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/** The lines that a patch adds and removes, each after its file's name. */
export function changesIn(patch: string): string[] {
  return patch.split(/^diff --git a\/\S+ b\//m).flatMap((part) => {
    const lines = part.split("\n");
    return lines.filter((line) => /^[+-](?![+-]{2})/.test(line)).map((line) => `${lines[0]} ${line}`);
  });
}

interface Options extends Omit<RigOptions, "script"> {
  /** The agent's command in the first turn. */
  first: string;
  /** Its command whenever it hears of a conflict. */
  resolve?: string;
}

/** A task that has delivered once. Its agent runs what follows "Run: " in a message. */
export async function startDelivered({ first, resolve, ...options }: Options) {
  const hooks = { beforeSummary: async () => {} };
  const script: ModelScript = async ({ messages }) => {
    const unread = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    const text = unread.map((message) => message.text).join("\n");
    const command = /Run: (.*)/.exec(text)?.[1] ?? (/conflict with yours/.test(text) && resolve);
    if (command) return bash(command);
    await hooks.beforeSummary();
    return DONE;
  };
  const rig = await startRig({ ...options, script });
  const task = await rig.submit({ prompt: `Run: ${first}` });
  const { branch } = await task.settles("finished");
  const requestUpdate = () => rig.store.reviews.requestUpdate(task.id, ADMIN);
  let moves = 0;
  return {
    ...{ rig, task, branch, hooks, requestUpdate },
    async update() {
      await requestUpdate();
      return task.settles("finished");
    },
    /** Resolves with what the command printed. */
    async run(command: string) {
      await task.say(`Run: ${command}`);
      await task.settles("finished");
      return textsOf(rig.model.requests.at(-1), "tool").at(-1)?.trim();
    },
    parents: async () => (await rig.git.git("log", "-1", "--format=%P", branch)).split(" "),
    /** As a forge shows a pull request. */
    forgeDiff: async (name = branch) => changesIn(await rig.git.git("diff", `main...${name}`)),
    sinceLastTurn: async () => changesIn(String(await rig.store.tasks.diff(task.id, { since: "lastTurn" }))),
    async onBranch(...args: string[]) {
      await rig.git.git("switch", branch);
      await rig.git.git(...args);
      await rig.git.git("switch", "main");
      return rig.git.git("rev-parse", branch);
    },
    async moveToNewWorker() {
      await rig.worker.stop();
      moves += 1;
      rig.worker = await rig.addWorker(`elsewhere-${moves}`);
    },
  };
}

/** The objects of a pack, each of which is a zlib stream. */
export function deflatedIn(bytes: Uint8Array): string[] {
  return [...bytes.keys()].flatMap((at) => {
    try {
      return bytes[at] === 0x78 ? String(inflateSync(bytes.subarray(at))) : [];
    } catch {
      return [];
    }
  });
}
