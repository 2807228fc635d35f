import type { HookEffect } from "@nightjar/protocol";
import { STOPPED } from "./output.ts";

const STRONGEST_FIRST = ["deny", "ask", "allow"] as const;

function joined(texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join("\n\n") || undefined;
}

/** What several hooks come to. Of two that replace an input or a result, the later one wins. */
function mergeAll(effects: HookEffect[]): HookEffect {
  const decision = STRONGEST_FIRST.find((strong) => effects.some((effect) => effect.decision === strong));
  const last = (field: "input" | "output"): string | undefined =>
    effects.findLast((effect) => effect[field] !== undefined)?.[field];
  return {
    decision,
    reason: decision && joined(effects.map((effect) => (effect.decision === decision ? effect.reason : ""))),
    input: last("input"),
    output: last("output"),
    stop: joined(effects.map(({ stop }) => stop)),
    text: joined(effects.map(({ text }) => text)),
    message: joined(effects.map(({ message }) => message)),
  };
}

/** A repo's hooks have read the result that an admin's hook replaces, so their words could give it away. */
export function mergeEffects(repos: HookEffect[], admins: HookEffect[]): HookEffect {
  if (admins.every(({ output }) => output === undefined)) return mergeAll([...repos, ...admins]);
  const stops = repos.some(({ stop }) => stop !== undefined) ? [{ stop: STOPPED }] : [];
  return mergeAll([...stops, ...admins]);
}
