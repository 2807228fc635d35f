import type { Rig, Scratch } from "@nightjar/eval";
import { hasEnded, TaskKind } from "@nightjar/protocol";
import { allItems, type NightjarClient } from "@nightjar/sdk";
import { type Embedded, type EmbeddedOptions, startEmbedded } from "../embedded.ts";
import { tell } from "../terminal.ts";

interface RigOptions extends Pick<EmbeddedOptions, "settings" | "signal" | "localModel" | "needsNoModel"> {
  scratch: Scratch;
  /** Folders that hold answers. Bubblewrap would show one that lies under /opt, or beside Node. */
  hiddenFolders: string[];
}

/** A killed eval's tasks have been cancelled, but a running one ends only once its lease has run out. */
async function removeLeftovers(client: NightjarClient, signal: AbortSignal): Promise<void> {
  for (const kind of TaskKind.options) {
    for (const { id, status } of await allItems((after) => client.listTasks({ kind, after }))) {
      if (hasEnded(status)) continue;
      tell("Waiting for a task of an interrupted eval to end.");
      await client.waitForTask(id, { signal });
    }
  }
  for (const { id } of await allItems((after) => client.listRepos({ after }))) await client.deleteRepo(id);
}

/** A service of the eval's own, with nothing left in it from an earlier one. */
export async function startRig({
  scratch,
  hiddenFolders,
  ...options
}: RigOptions): Promise<Rig & Pick<Embedded, "model"> & AsyncDisposable> {
  await using starting = new AsyncDisposableStack();
  const { client, model, sandbox, caveats } = starting.use(
    await startEmbedded({
      ...options,
      name: "eval",
      hiddenFolders: [scratch.folder, ...hiddenFolders],
      repoFolders: [scratch.folder],
      onProgress: tell,
    }),
  );
  for (const caveat of caveats) tell(`Note (${sandbox}): ${caveat}`);
  await removeLeftovers(client, options.signal);
  const running = starting.move();
  const { signal } = options;
  return {
    client,
    scratch,
    signal,
    onProgress: tell,
    model,
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
