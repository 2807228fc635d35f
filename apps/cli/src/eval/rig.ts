import type { Rig, Scratch } from "@nightjar/eval";
import { allItems } from "@nightjar/sdk";
import { type Embedded, type EmbeddedOptions, startEmbedded } from "../embedded.ts";
import { tell } from "../terminal.ts";

interface RigOptions extends Pick<EmbeddedOptions, "settings" | "signal" | "localModel" | "needsNoModel"> {
  scratch: Scratch;
  /** Folders that hold answers. Bubblewrap would show one that lies under /opt, or beside Node. */
  hiddenFolders: string[];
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
  for (const { id } of await allItems((after) => client.listRepos({ after }))) await client.deleteRepo(id);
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
