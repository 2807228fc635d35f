import { z } from "zod";
import { ForgeError, type ForgeErrorKind } from "./contract.ts";

const DEFAULT_RETRY_MS = 60_000;
const MAX_DETAIL_CHARS = 400;

export interface Refusal {
  status: number;
  headers: Headers;
  body: unknown;
}

/** The forges nest their words in strings, lists and maps by field. */
function wordsOf(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    /^(url|documentation_url|status|resource)$/.test(key) ? [] : wordsOf(inner),
  );
}

function retryTime(headers: Headers): Date {
  const now = Date.now();
  const after = headers.get("retry-after") ?? "";
  const isSpent = (headers.get("x-ratelimit-remaining") ?? headers.get("ratelimit-remaining")) === "0";
  const resetMs = Number(headers.get("x-ratelimit-reset") ?? headers.get("ratelimit-reset")) * 1000;
  const stated = /^\d+$/.test(after) ? now + Number(after) * 1000 : Date.parse(after) || (isSpent && resetMs);
  return new Date(stated && stated > now ? stated : now + DEFAULT_RETRY_MS);
}

function kindOf({ status, headers }: Refusal, detail: string): ForgeErrorKind {
  const saysLimit =
    headers.has("retry-after") || headers.get("x-ratelimit-remaining") === "0" || /rate limit/i.test(detail);
  if (status === 429 || (status === 403 && saysLimit)) return "rateLimited";
  if (status === 401 || status === 403) return "auth";
  if (status === 404 || status === 410) return "notFound";
  return status >= 500 || status === 408 ? "unavailable" : "invalid";
}

/** `mask` hides our token, which some forges quote back. */
export function errorFor(refusal: Refusal, mask: (text: string) => string): ForgeError {
  const { status, headers, body } = refusal;
  const detail = typeof body === "object" ? mask(wordsOf(body).join(": ")).slice(0, MAX_DETAIL_CHARS) : "";
  const kind = kindOf(refusal, detail);
  const retryAt = kind === "rateLimited" ? retryTime(headers) : undefined;
  return new ForgeError(kind, `The forge answered ${status}${detail ? `: ${detail}` : "."}`, {
    status,
    retryAt,
  });
}

export function isKind(error: unknown, ...kinds: ForgeErrorKind[]): error is ForgeError {
  return error instanceof ForgeError && kinds.includes(error.kind);
}

/** Null instead of a failure of these kinds. */
export async function orNull<T>(call: Promise<T>, ...kinds: ForgeErrorKind[]): Promise<T | null> {
  try {
    return await call;
  } catch (error) {
    if (isKind(error, ...kinds)) return null;
    throw error;
  }
}

export function parse<T>(schema: z.ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const detail = z.prettifyError(result.error).slice(0, MAX_DETAIL_CHARS);
  throw new ForgeError("invalid", `The forge sent something unexpected. ${detail}`);
}
