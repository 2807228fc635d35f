import { unescape as percentDecode } from "node:querystring";
import type { AttachedSecret } from "../contract.ts";
import { type Header, plainName, without } from "./headers.ts";
import type { Tunnel } from "./tunnel.ts";

const MAX_PATH_CHARS = 2000;
const MIN_MASKED_CHARS = 8;
const READING_METHODS = ["GET", "HEAD"];
const METHOD_OVERRIDE = /^x-(http-)?method(-override)?$/;
/** Some would send the request elsewhere. A range or compression could hide an echo of the secret. */
const UNSAFE_HEADERS =
  /^(x-(forwarded-(host|server|proto|uri|prefix)|host|original-(url|uri|host)|rewrite-url|http-host-override)|forwarded|(if-)?range|accept-encoding|sec-websocket-extensions)$/;
const DOT_SEGMENT = /[/\\]\.\.?([/\\;]|$)/;

export interface Outgoing {
  method: string;
  /** With its query. */
  target: string;
  headers: Header[];
  isUpgrade: boolean;
  hasBody: boolean;
}

export interface Attached {
  headers: Header[];
  /** The spellings in which a server might echo them. */
  echoes: string[];
}

/** Throws the refusal, when the request may not carry the secrets. */
export function attachSecrets(tunnel: Tunnel, secrets: AttachedSecret[], outgoing: Outgoing): Attached {
  const added = secrets.map((secret): Header => {
    const line = `${secret.scheme} ${credentialOf(secret)}`.trim();
    if (/\p{Cc}/u.test(line)) {
      throw tunnel.refuse({
        reason: `The secret ${secret.name} has a line break, which no header can hold.`,
      });
    }
    return [secret.header, Buffer.from(line).toString("latin1")];
  });
  judge(tunnel, outgoing, secrets.map(({ name }) => name).join(" and "));
  const replaced = added.map(([name]) => plainName(name));
  const kept = without(outgoing.headers, (name) => UNSAFE_HEADERS.test(name) || replaced.includes(name));
  return { headers: [...kept, ["Accept-Encoding", "identity"], ...added], echoes: secrets.flatMap(echoesOf) };
}

function judge(tunnel: Tunnel, outgoing: Outgoing, names: string): void {
  const { destination, options } = tunnel;
  const path = outgoing.target.replace(/\?.*/, "");
  // The server would resolve these after a rule had matched the path as written.
  if (DOT_SEGMENT.test(percentDecode(percentDecode(path))) || path.includes("#")) {
    throw tunnel.refuse({ reason: `A path with ".", ".." or "#" cannot carry the secret ${names}.` });
  }
  if (path.length > MAX_PATH_CHARS) {
    throw tunnel.refuse({
      reason: `A path over ${MAX_PATH_CHARS} characters cannot carry the secret ${names}.`,
    });
  }
  const methods = methodsOf(outgoing);
  if (!methods.every((method) => /^[A-Z-]{1,20}$/.test(method))) {
    throw tunnel.refuse({ reason: "The request overrides its method with something that is no method." });
  }
  const rulings = methods.flatMap((method) => {
    const request = { method, path };
    const ruling = options.secrets?.rule({ ...destination, request });
    // A server that ignores the body of a GET would read it as the next request.
    const isFree = READING_METHODS.includes(method) && !outgoing.hasBody && ruling?.decision !== "deny";
    return ruling === undefined || isFree ? [] : [{ ...ruling, request }];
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

function credentialOf({ scheme, value }: AttachedSecret): string {
  const text = value.trim();
  return scheme.toLowerCase() === "basic" && text.includes(":") ? base64(text) : text;
}

function echoesOf(secret: AttachedSecret): string[] {
  const value = secret.value.trim();
  const isBasic = secret.scheme.toLowerCase() === "basic";
  // A server that decodes a login can echo either half, and the token is the longer one or the password.
  const login = value.includes(":") ? value : Buffer.from(value, "base64").toString();
  const [user = "", password = ""] = isBasic ? login.split(/:(.*)/s) : [];
  const parts = [value, credentialOf(secret), password, user.length > password.length ? user : ""];
  return parts
    .filter((part) => part === value || part.length >= MIN_MASKED_CHARS)
    .flatMap((part) => {
      const json = JSON.stringify(part).slice(1, -1);
      const encoded = encodeURIComponent(part.toWellFormed());
      return [part, json, json.replaceAll("/", "\\/"), encoded, base64(part).replace(/=+$/, "")];
    });
}
