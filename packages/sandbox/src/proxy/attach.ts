import type { Readable } from "node:stream";
import { SECRET_PLACEHOLDER } from "@nightjar/protocol";
import { type Header, plainName, without } from "./headers.ts";
import { kindOfPost, MAX_BATCH_BYTES, opensPush, readDownloadBatch } from "./reads.ts";
import { type ScopedSecret, secretsFor, staysPut } from "./scope.ts";
import type { Tunnel } from "./tunnel.ts";

const MAX_PATH_CHARS = 2000;
const MIN_MASKED_CHARS = 8;
const READING_METHODS = ["GET", "HEAD"];
const METHOD_OVERRIDE = /^x-(http-)?method(-override)?$/;
/** Some would send the request elsewhere. A range or compression could hide an echo of the secret. */
const UNSAFE_HEADERS =
  /^(x-(forwarded-(host|server|proto|uri|prefix)|host|original-(url|uri|host)|rewrite-url|http-host-override)|forwarded|(if-)?range|accept-encoding|sec-websocket-extensions)$/;
const BODY_HEADERS = /^(content-(length|encoding)|transfer-encoding)$/;

export interface Outgoing {
  method: string;
  /** With its query. */
  target: string;
  headers: Header[];
  isUpgrade: boolean;
  hasBody: boolean;
  body: Readable;
}

export interface Attached {
  headers: Header[];
  /** The spellings in which a server might echo the host's secrets. */
  echoes: string[];
  /** Goes out in place of the client's, which has been read. */
  body?: Buffer;
  /** A session that the server opens for the secret would not keep to its limits. */
  dropsCookies?: boolean;
}

/**
 * Adds those of the host's secrets that are for this path. Throws the refusal, when the request may not carry them.
 * The others are masked too, since one page can show what another was sent.
 */
export async function attachSecrets(
  tunnel: Tunnel,
  all: ScopedSecret[],
  outgoing: Outgoing,
  isSafeWay: boolean,
): Promise<Attached> {
  const secrets = secretsFor(all, pathOf(outgoing));
  if (secrets.length > 0 && !isSafeWay) {
    throw tunnel.refuse({ reason: "It has a secret, which is not sent over plain HTTP. Use https://." });
  }
  const added = secrets.map((secret): Header => {
    const line = `${secret.scheme} ${credentialOf(secret)}`.trim();
    if (/\p{Cc}/u.test(line)) {
      throw tunnel.refuse({
        reason: `The secret ${secret.name} has a line break, which no header can hold.`,
      });
    }
    return [secret.header, Buffer.from(line).toString("latin1")];
  });
  const body = secrets.length > 0 ? await judge(tunnel, outgoing, secrets) : undefined;
  if (body) added.push(["Content-Length", String(body.length)]);
  const replaced = added.map(([name]) => plainName(name));
  const kept = without(
    outgoing.headers.filter((header) => !isPlaceholder(header)),
    (name) => UNSAFE_HEADERS.test(name) || replaced.includes(name) || (!!body && BODY_HEADERS.test(name)),
  );
  return {
    headers: [...kept, ["Accept-Encoding", "identity"], ...added],
    echoes: all.flatMap(echoesOf),
    body,
    dropsCookies: secrets.some(({ path, readOnly }) => path !== undefined || readOnly),
  };
}

function pathOf({ target }: Outgoing): string {
  return target.replace(/\?.*/, "");
}

/** A server would turn it down, even where the real credential is in another header or none is needed. */
function isPlaceholder([name, value]: Header): boolean {
  if (plainName(name) !== "authorization") return false;
  const login = /^basic /i.test(value)
    ? Buffer.from(value.slice("basic ".length), "base64").toString()
    : value;
  return login.includes(SECRET_PLACEHOLDER) || /\$\{\w+\}$/.test(login);
}

/** Resolves with the body to send, if it had to be read. */
async function judge(
  tunnel: Tunnel,
  outgoing: Outgoing,
  secrets: ScopedSecret[],
): Promise<Buffer | undefined> {
  const names = secrets.map(({ name }) => name).join(" and ");
  const path = pathOf(outgoing);
  if (path.length > MAX_PATH_CHARS) {
    throw tunnel.refuse({
      reason: `A path over ${MAX_PATH_CHARS} characters cannot carry the secret ${names}.`,
    });
  }
  const isLimited = secrets.some((secret) => secret.path !== undefined);
  if (!staysPut(path, isLimited)) {
    throw tunnel.refuse({
      reason: `A path with ".", "..", "#" or an odd escape cannot carry the secret ${names}.`,
    });
  }
  const methods = methodsOf(outgoing);
  if (!methods.every((method) => /^[A-Z-]{1,20}$/.test(method))) {
    throw tunnel.refuse({ reason: "The request overrides its method with something that is no method." });
  }
  const readOnly = secrets.find((secret) => secret.readOnly);
  const body = readOnly && (await requireRead(tunnel, outgoing, readOnly));
  // A server that ignores the body of a GET would read it as the next request.
  const isFree = (method: string): boolean =>
    secrets.every((secret) => secret.readOnly) || (READING_METHODS.includes(method) && !outgoing.hasBody);
  applyRules(tunnel, { methods, path, names, isFree });
  return body;
}

/** No rule or approval is asked, so none can let a write through. */
async function requireRead(
  tunnel: Tunnel,
  outgoing: Outgoing,
  { name }: ScopedSecret,
): Promise<Buffer | undefined> {
  const { target, headers, hasBody } = outgoing;
  const methods = methodsOf(outgoing);
  const refusal = (what: string): Error =>
    tunnel.refuse({ reason: `The secret ${name} is read-only, and ${what}. No approval changes that.` });
  if (opensPush(target) || pathOf(outgoing).endsWith("/git-receive-pack")) throw refusal("this is a push");
  if (!hasBody && methods.every((method) => READING_METHODS.includes(method))) return;
  const kind = methods.join() === "POST" ? kindOfPost(target, headers) : undefined;
  if (kind === undefined) throw refusal(`${methods.at(-1)} ${pathOf(outgoing)} could write`);
  if (kind === "fetch") return;
  const batch = await readDownloadBatch(outgoing.body);
  if (batch) return batch;
  throw refusal(`this LFS batch is not a download, or is over ${MAX_BATCH_BYTES / 1024} KiB`);
}

function applyRules(
  tunnel: Tunnel,
  {
    methods,
    path,
    names,
    isFree,
  }: { methods: string[]; path: string; names: string; isFree(method: string): boolean },
): void {
  const { destination, options } = tunnel;
  const rulings = methods.flatMap((method) => {
    const request = { method, path };
    const ruling = options.secrets?.rule({ ...destination, request });
    return ruling === undefined || (isFree(method) && ruling.decision !== "deny")
      ? []
      : [{ ...ruling, request }];
  });
  const [refusal] = rulings
    .filter(({ decision }) => decision !== "allow")
    .map(({ request, rule, reason }) => {
      const why = `${request.method} ${path} would carry the secret ${names}. ${reason}`;
      return tunnel.refuse({ outcome: "refused", reason: why, rule, request });
    });
  if (refusal) throw refusal;
  for (const { reason, rule, request } of rulings) {
    options.onDecision({ ...destination, outcome: "allowed", reason, rule, request });
  }
}

/** Every method that a server could take the request for. */
function methodsOf({ method, target, headers, isUpgrade }: Outgoing): string[] {
  const overrides = [
    ...headers.filter(([name]) => METHOD_OVERRIDE.test(plainName(name))).map(([, value]) => value),
    ...new URLSearchParams(target.replace(/^[^?]*/, "")).getAll("_method"),
  ];
  const all = [method, ...overrides, ...(isUpgrade ? ["UPGRADE"] : [])];
  return [...new Set(all.map((one) => one.trim().toUpperCase()))];
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}

function credentialOf({ scheme, value, username }: ScopedSecret): string {
  const text = value.trim();
  if (username !== undefined) return base64(`${username}:${text}`);
  return scheme.toLowerCase() === "basic" && text.includes(":") ? base64(text) : text;
}

function echoesOf(secret: ScopedSecret): string[] {
  const value = secret.value.trim();
  const isLogin = secret.scheme.toLowerCase() === "basic" && secret.username === undefined;
  // A server that decodes a login can echo either half, and the token is the longer one or the password.
  const login = value.includes(":") ? value : Buffer.from(value, "base64").toString();
  const [user = "", password = ""] = isLogin ? login.split(/:(.*)/s) : [];
  const parts = [value, credentialOf(secret), password, user.length > password.length ? user : ""];
  return parts
    .filter((part) => part === value || part.length >= MIN_MASKED_CHARS)
    .flatMap((part) => {
      const json = JSON.stringify(part).slice(1, -1);
      const encoded = encodeURIComponent(part.toWellFormed());
      return [part, json, json.replaceAll("/", "\\/"), encoded, base64(part).replace(/=+$/, "")];
    });
}
