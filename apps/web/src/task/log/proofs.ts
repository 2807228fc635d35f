import type { Entry, EntryContent, EntryOf } from "./entries.ts";

/** What a proof's sandbox can log. An approval is not among them: it must stay in plain view. */
export function canBePartOfProof(content: EntryContent): boolean {
  if (content.kind === "note") return ["environment.reused", "service.started"].includes(content.event.type);
  return ["setup", "check", "refusals"].includes(content.kind);
}

/** Moves each proof's parts into it. It stands where its latest part did, so one that was interrupted comes after. */
export function withProofsNested(entries: readonly Entry[]): Entry[] {
  const nested: Entry[] = [];
  for (const entry of entries) {
    const at = entry.proofSeq === undefined ? -1 : nested.findLastIndex(({ seq }) => seq === entry.proofSeq);
    if (at < 0) nested.push(entry);
    else {
      const [proof] = nested.splice(at, 1) as [EntryOf<"proof">];
      nested.push({ ...proof, parts: [...proof.parts, entry] });
    }
  }
  return nested;
}
