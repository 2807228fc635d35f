import type { TaskEvent } from "@nightjar/protocol";
import type { Entry, EntryContent } from "./entries.ts";
import { canBePartOfProof } from "./proofs.ts";

/** The entries of one agent, in order. */
export class EntryList {
  entries: Entry[] = [];
  /** Of the proof that has started and not finished. */
  proofSeq: number | undefined;

  get last(): Entry | undefined {
    return this.entries.at(-1);
  }

  /** Gives its index. */
  push({ seq, at }: TaskEvent, content: EntryContent): number {
    const proofSeq = canBePartOfProof(content) ? this.proofSeq : undefined;
    return this.entries.push({ ...content, seq, at, rewound: false, proofSeq }) - 1;
  }

  change(index: number | undefined, change: (entry: Entry) => Entry): void {
    const entry = this.entries[index ?? -1];
    if (index !== undefined && entry) this.entries[index] = change(entry);
  }

  replaceLast(entry: Entry): void {
    this.entries.splice(-1, 1, entry);
  }
}
