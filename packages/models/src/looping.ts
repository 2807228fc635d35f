import type { ReplyBlock } from "@nightjar/protocol";
import { parseArguments } from "./calls.ts";

const LOOP_AT_REPEATS = 4;

/** Calls that are streamed side by side look alike until their arguments have come. */
function identityOf(block: ReplyBlock): string | undefined {
  if (block.type !== "toolCall") return undefined;
  const isWhole = Object.keys(parseArguments(block.input) ?? {}).length > 0;
  return isWhole ? `${block.name} ${block.input}` : undefined;
}

/**
 * A small model may list the same calls again and again, up to its output limit.
 * Gives such a reply as far as its first repeat, and undefined for any other.
 */
export function cutAtLoop(blocks: ReplyBlock[]): ReplyBlock[] | undefined {
  const counts = new Map<string, number>();
  let firstRepeat: number | undefined;
  for (const [index, identity] of blocks.map(identityOf).entries()) {
    if (identity === undefined) continue;
    if (!counts.has(identity)) {
      // A new call is progress: a reply may well run one test after each of its edits.
      for (const earlier of counts.keys()) counts.set(earlier, 1);
      firstRepeat = undefined;
    }
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    if (count > 1) firstRepeat ??= index;
    if (count < LOOP_AT_REPEATS) continue;
    // Providers refuse reasoning whose call is gone.
    const lastCall = blocks.slice(0, firstRepeat).findLastIndex((block) => block.type === "toolCall");
    return blocks.slice(0, lastCall + 1);
  }
  return undefined;
}
