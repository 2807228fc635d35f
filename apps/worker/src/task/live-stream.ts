import type { LiveStream } from "@nightjar/agent";
import type { LiveChunk } from "@nightjar/protocol";

/** Pieces that arrive within this time go out as one. */
const GATHER_MS = 40;

export function openLiveStream(
  name: Omit<LiveChunk, "offset" | "text">,
  publish: (chunk: LiveChunk) => void,
): LiveStream {
  let offset = 0;
  let gathered = "";
  let timer: NodeJS.Timeout | undefined;
  function flush(): void {
    publish({ ...name, offset, text: gathered });
    offset += gathered.length;
    gathered = "";
    timer = undefined;
  }
  return {
    write(text: string): void {
      if (text === "") return;
      gathered += text;
      timer ??= setTimeout(flush, GATHER_MS);
    },
    // What is still gathered is dropped: the event that follows holds all of it.
    [Symbol.dispose]: () => clearTimeout(timer),
  };
}
