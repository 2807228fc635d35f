/** Turns whatever a call threw into a kind that the loop acts on and a sentence that a person can act on. */
import { APICallError } from "@ai-sdk/provider";
import {
  CREDENTIAL_FIELDS,
  type ModelConnection,
  type ModelFailureKind,
  type Provider,
  splitModelName,
} from "@nightjar/protocol";
import { z } from "zod";
import { NotAStreamError } from "./http.ts";
import type { ModelFailure, ModelRequest } from "./model.ts";
import { baseUrlOf } from "./providers/base-url.ts";

export type Diagnosis = Pick<ModelFailure, "kind" | "message"> & { retryAfterMs?: number | null };

/** A failure that we noticed ourselves, and so need not interpret. */
export class DiagnosedError extends Error {
  readonly kind: ModelFailureKind;

  constructor(kind: ModelFailureKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

interface Evidence {
  /** Missing when nothing answered, and for an error event that names none. */
  status: number | undefined;
  headers: Record<string, string>;
  /** The server's own words, to be quoted. */
  words: string;
  /** The words with any codes and types, to be searched. */
  text: string;
}

const MAX_QUOTE_CHARS = 500;
const MAX_SEARCHED_CHARS = 4000;
const MAX_CAUSES = 5;
const MAX_RETRY_AFTER_MS = 7 * 24 * 60 * 60 * 1000;
/** Anything shorter is a placeholder, and hiding it would shred the message. */
const MIN_KEY_CHARS = 4;

const QUOTA =
  /insufficient_quota|spend_limit|billing_(error|hard_limit)|credit balance is too low|specified API usage limits/i;
/** Google says "exceeded your current quota" of a minute's limit too, and suggests a short wait for a day's. */
const CLOUD_QUOTA =
  /BILLING_DISABLED|credits are depleted|"quotaId": ?"\w+PerDay|Too many tokens per day|ServiceQuotaExceeded/;
const BAD_KEY = /authentication_error|invalid_api_key|API_KEY_INVALID/;
const RATE_LIMIT = /rate_limit|too_many_requests|throttlingException/;
const WAIT = /(?:try again in |retry (?:in|after) |"retryDelay": ?")([\d.]+) ?(ms|s)/i;
/** A timeout, and a conflict. */
const PASSING_STATUSES = [408, 409];
/** Bedrock's model failing, and Google cancelling. */
const OWN_PASSING_STATUS: Partial<Record<Provider, number>> = { bedrock: 424, google: 499, vertex: 499 };
/** AWS answers a bad signature with the request's headers, the session token among them. */
const ECHOED_REQUEST = /The Canonical String for this request.*/s;
const GOOGLE_TOKEN = /\bya29\.[\w.-]+/g;
const OVERFLOW =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|maximum (prompt|model) length|request[_ ](entity )?too[_ ]large|input token count.{0,40}(exceeds|only supports)|reduce the length of the messages|input tokens exceeded/i;
const REASONING =
  /signature|thinking.{0,20} block|encrypted.content|reasoning_(content|details)|type 'reasoning'/i;
const IMAGE = /image|\bvision\b|multi-?modal/i;
const NO_TOOLS =
  /not support (tool|function)|support tool use|--jinja|enable-auto-tool-choice|tools? .{0,30}not supported/i;
const UNPARSED_CALL =
  /(failed to parse|error parsing) (tool call|input at pos)|invalid sequence as part of ToolUse/i;
const UNKNOWN_MODEL =
  /model_not_found|\bmodel:|\bmodel(\b|s\/).{0,200}(not found|not exist)|model identifier is invalid|DeploymentNotFound|(invalid|unknown|not a valid) model/i;
const NO_CONNECTION = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|bad port/;

const ErrorFields = z.object({
  message: z.string().catch(""),
  type: z.string().catch(""),
  code: z.union([z.string(), z.number()]).catch(""),
  statusCode: z.number().optional().catch(undefined),
  cause: z.unknown().optional(),
});
type ErrorFields = z.infer<typeof ErrorFields>;

function causesOf(error: unknown, depth = 0): ErrorFields[] {
  const fields = ErrorFields.safeParse(error).data;
  return fields && depth < MAX_CAUSES ? [fields, ...causesOf(fields.cause, depth + 1)] : [];
}

function gather(error: unknown): Evidence {
  const causes = causesOf(error);
  const reported = causes[0]?.statusCode ?? Number(causes[0]?.code);
  const status = reported >= 300 && reported < 600 ? reported : undefined;
  const { responseBody = "", responseHeaders = {} } = APICallError.isInstance(error) ? error : {};
  const message = (status ? causes[0] : causes.findLast((cause) => cause.message))?.message ?? String(error);
  // When the SDK cannot read the body, its message is only the status line.
  const words = responseBody && APICallError.isInstance(error) && !error.data ? responseBody : message;
  const labels = causes.map(({ type, code }) => `${type} ${code}`).join(" ");
  const awsType = responseHeaders["x-amzn-errortype"] ?? "";
  return {
    status,
    headers: responseHeaders,
    words,
    text: `${labels} ${awsType} ${message} ${responseBody}`.slice(0, MAX_SEARCHED_CHARS),
  };
}

function retryAfterMs({ headers, text }: Evidence): number | null {
  const header = headers["retry-after"];
  const [, amount, unit] = WAIT.exec(text) ?? [];
  const waitMs = [
    Number(headers["retry-after-ms"]),
    Number(header) * 1000,
    Date.parse(header ?? "") - Date.now(),
    Number(amount) * (unit === "ms" ? 1 : 1000),
  ].find(Number.isFinite);
  return waitMs === undefined ? null : Math.min(Math.max(0, Math.ceil(waitMs)), MAX_RETRY_AFTER_MS);
}

function urlAdvice(url: string, { name }: ModelConnection): string {
  if (/\/v1$/.test(url) || /^(bedrock|vertex|google|azure)\//.test(name))
    return "Check the address, and that the name's prefix matches the API that the server speaks.";
  return `The URL should end in /v1, as in ${url.replace(/\/(v1\/.*|api)$/, "")}/v1.`;
}

type Verdict = [ModelFailureKind, string];

function hasAttachedImage({ messages }: ModelRequest): boolean {
  return messages.some((message) => message.role === "user" && message.images?.length);
}

/** Servers put these under any status, or inside a 200, so only the wording tells them apart. */
function judgeWording({ status, text }: Evidence, request: ModelRequest): Verdict | undefined {
  if (status === 413 || OVERFLOW.test(text))
    return ["contextOverflow", "The request is too long for the model."];
  if (NO_TOOLS.test(text)) {
    const flags = "llama.cpp needs --jinja, and vLLM needs --enable-auto-tool-choice and --tool-call-parser.";
    return ["invalidRequest", `The model or its server does not support tool calls. ${flags}`];
  }
  if (UNPARSED_CALL.test(text))
    return ["unusableReply", "The model wrote a tool call that its server could not read."];
  const hasImage =
    hasAttachedImage(request) || request.messages.some((message) => message.role === "tool" && message.image);
  if (hasImage && IMAGE.test(text)) return ["imageRejected", "The model did not accept an image."];
  return undefined;
}

function judgeRefusal(
  { status, text, headers }: Evidence,
  connection: ModelConnection,
  request: ModelRequest,
  url: string,
): Verdict {
  if (REASONING.test(text)) return ["reasoningRejected", "The model did not accept its earlier reasoning."];
  if (UNKNOWN_MODEL.test(text)) {
    return [
      "invalidRequest",
      `${url} has no model "${splitModelName(connection.name).modelId}". Check the name, and that the key may use it.`,
    ];
  }
  if (headers.location)
    return ["invalidRequest", `${url} redirects elsewhere. Give the address that it leads to.`];
  if (status === 404 || status === 405)
    return ["invalidRequest", `There is no model API at ${url}. ${urlAdvice(url, connection)}`];
  // Not every server says that an image is the cause, and every later request would hold it too.
  if (hasAttachedImage(request))
    return ["imageRejected", "The model's server refused a request with an attached image."];
  return ["invalidRequest", "The model's server refused the request."];
}

function judgeOutage({ status, text }: Evidence, url: string): Verdict {
  if (status === undefined && NO_CONNECTION.test(text)) {
    return ["unavailable", `Nothing answers at ${url}. Check the address, and that the server is running.`];
  }
  if (status === undefined && /CERT|SSL|TLS|UNABLE_TO_VERIFY/.test(text)) {
    return [
      "unavailable",
      `No secure connection to ${url} could be made. Check that it speaks https, and name a private CA in NODE_EXTRA_CA_CERTS.`,
    ];
  }
  return ["unavailable", "The model is unavailable, or its reply broke off."];
}

function judge(evidence: Evidence, connection: ModelConnection, request: ModelRequest, url: string): Verdict {
  const { status = 0, text } = evidence;
  if (status === 402 || QUOTA.test(text) || CLOUD_QUOTA.test(text))
    return ["quota", "The account has run out of credit or reached its spending limit."];
  if (status === 401 || status === 403 || BAD_KEY.test(text)) {
    return [
      "auth",
      CREDENTIAL_FIELDS.some((field) => connection[field])
        ? `${url} refused the key. Check that it is right, and may use this model.`
        : `${url} needs a key.`,
    ];
  }
  const isRateLimit = status === 429 || RATE_LIMIT.test(text);
  // A request that is larger than a whole minute's allowance never passes, however long it waits.
  if (isRateLimit && !/request too large/i.test(text))
    return ["rateLimit", "The provider's rate limit was reached."];
  const passing = [...PASSING_STATUSES, OWN_PASSING_STATUS[splitModelName(connection.name).provider]];
  const isRefusal = status
    ? status < 500 && !passing.includes(status)
    : /invalid_request|validationException/.test(text);
  return (
    judgeWording(evidence, request) ??
    (isRefusal ? judgeRefusal(evidence, connection, request, url) : judgeOutage(evidence, url))
  );
}

/** A server's or model's words as one short line, to go in brackets at the end of a message. */
export function excerptOf(words: string, connection: ModelConnection): string {
  let hidden = words.replace(ECHOED_REQUEST, "").replace(GOOGLE_TOKEN, "[key]");
  for (const field of CREDENTIAL_FIELDS) {
    const secret = connection[field];
    if (secret && secret.length >= MIN_KEY_CHARS) hidden = hidden.replaceAll(secret, "[key]");
  }
  return hidden
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, MAX_QUOTE_CHARS)
    .toWellFormed();
}

function quote({ status, words }: Evidence, connection: ModelConnection): string {
  return (
    [status && `HTTP ${status}`, excerptOf(words, connection)].filter(Boolean).join(": ") || "no reason given"
  );
}

export function diagnose(error: unknown, connection: ModelConnection, request: ModelRequest): Diagnosis {
  if (error instanceof DiagnosedError) return { kind: error.kind, message: error.message };
  // A query may hold a secret.
  const url = (baseUrlOf(connection) ?? "").replace(/[?#].*/, "");
  if (error instanceof NotAStreamError) {
    return {
      kind: "unavailable",
      message: `${url} did not answer with a model's stream. ${urlAdvice(url, connection)} ${error.message}`,
    };
  }
  const evidence = gather(error);
  const [kind, explanation] = judge(evidence, connection, request, url);
  return {
    kind,
    message: `${explanation} (${quote(evidence, connection)})`,
    retryAfterMs: retryAfterMs(evidence),
  };
}
