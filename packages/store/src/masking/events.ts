import type { EventData, EventType, NewEvent } from "@nightjar/protocol";
import type { Masker } from "./masker.ts";

/** Nightjar's own words and ids, which a secret that happens to be such a word must not break. */
const OWN_EVENTS = new Set<EventType>([
  "base.pinned",
  "base.updated",
  "files.hidden",
  "agent.started",
  "sandbox.started",
  "branch.merged",
  "proof.started",
  "delivery.held",
  "pullRequest.saved",
]);
/** Fixed texts, which the loop must recognise in the log, or it would add them for ever. */
const OWN_NOTES = new Set<EventData<"context.added">["kind"]>(["mode", "nudge"]);
const OWN_FIELDS = new Set(
  `type kind status outcome code cause level stopReason verdict decision scope mode layer model tool name mediaType
  agentId parentId worktreeId point callId approvalId processId blobId packBlobId patchBlobId tree head headBranch commit branch
  on result tier baseCommit key environmentHash deadline retryAt resumeAt providerData`.split(/\s+/),
);

function maskDeep(value: unknown, masker: Masker): unknown {
  if (typeof value === "string") return masker.mask(value);
  if (Array.isArray(value)) return value.map((item) => maskDeep(item, masker));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, OWN_FIELDS.has(key) ? item : maskDeep(item, masker)]),
  );
}

export function maskFields<Fields extends object>(fields: Fields, masker: Masker): Fields {
  return masker.isEmpty ? fields : (maskDeep(fields, masker) as Fields);
}

/** Masks every field that is not known to be Nightjar's own, so that a new one is safe by default. */
export function maskEvent(event: NewEvent, masker: Masker): NewEvent {
  const isOwn = event.type === "context.added" ? OWN_NOTES.has(event.data.kind) : OWN_EVENTS.has(event.type);
  return isOwn ? event : maskFields(event, masker);
}
