import { z } from "zod";
import type { Hint } from "./driver.ts";
import { parse } from "./errors.ts";

// What all three forges write alike.

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const Time = z.string().refine((time) => !Number.isNaN(Date.parse(time)), "Not a time");

export type HintReaders = Record<string, (payload: unknown) => Hint[]>;

const PushPayload = z.object({ ref: z.string(), after: z.string() });
const BRANCH_REF = /^refs\/heads\/(.+)/;
const DELETED = /^0+$/;

export function pushHints(payload: unknown): Hint[] {
  const { ref, after } = parse(PushPayload, payload);
  const branch = BRANCH_REF.exec(ref)?.[1];
  return branch && !DELETED.test(after) ? [{ type: "pushed", branch, commit: after }] : [];
}
