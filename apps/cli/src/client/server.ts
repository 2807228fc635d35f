import { ApiError, NightjarClient, UnreachableError } from "@nightjar/sdk";
import { messageOf } from "../terminal.ts";
import { readLogins } from "./logins.ts";
import type { ServerOptions } from "./server-options.ts";

const DEFAULT_URL = "http://127.0.0.1:7470";
const ON_THIS_MACHINE = /^(localhost|127(\.\d+){3}|\[::1\])(:|\/|$)/i;

export interface Server {
  /** An origin, with no slash at its end. */
  url: string;
  token: string;
  client: NightjarClient;
}

/** People paste the address of whatever page they have open, or type only a host. */
function originOf(address: string): string {
  const text = address.trim();
  const scheme = text.includes("://") ? "" : ON_THIS_MACHINE.test(text) ? "http://" : "https://";
  const url = URL.parse(scheme + text);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url.origin;
  throw new Error("The server's address must be an http or https URL, such as https://nightjar.example.com.");
}

export function isOnThisMachine(origin: string): boolean {
  return ON_THIS_MACHINE.test(new URL(origin).host);
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

export async function findUrl({ url }: ServerOptions): Promise<string> {
  return originOf(url ?? variable("NIGHTJAR_URL") ?? (await readLogins()).current ?? DEFAULT_URL);
}

/** From the flag or the variable. Beside NIGHTJAR_URL, the variable is for that server alone. */
export function givenToken(url: string, { token }: ServerOptions): string | undefined {
  const owner = variable("NIGHTJAR_URL");
  return token ?? (owner && originOf(owner) !== url ? undefined : variable("NIGHTJAR_TOKEN"));
}

export function serverAt(url: string, given: string): Server {
  const token = given.trim();
  // Otherwise fetch would refuse the header, and quote it.
  if (!/^[!-~]+$/.test(token)) throw new Error("The token must be one word of printable ASCII.");
  return { url, token, client: new NightjarClient({ baseUrl: url, token }) };
}

/** Flags, then variables, then what `login` saved for that very server. It sends nothing yet. */
export async function findServer(options: ServerOptions = {}): Promise<Server> {
  const url = await findUrl(options);
  const token = givenToken(url, options) ?? (await readLogins()).tokens[url];
  if (token !== undefined) return serverAt(url, token);
  throw new Error(`You are not logged in to ${url}. Run \`nightjar login ${url}\`, or set NIGHTJAR_TOKEN.`);
}

function deepestCause(error: Error): NodeJS.ErrnoException {
  return error.cause instanceof Error ? deepestCause(error.cause) : error;
}

/** An error in words that say what to do about it. Pass them through `printable` or `tell`. */
export function explain(error: unknown): string {
  if (error instanceof UnreachableError) {
    const cause = deepestCause(error);
    if (cause instanceof SyntaxError) return `${error.message} What answers there is something else.`;
    if (cause.code === "ECONNREFUSED") return `${error.message} Nothing listens there: is it running?`;
    return `${error.message} (${messageOf(cause)})`;
  }
  if (error instanceof ApiError && error.status === 401) {
    return "The server does not accept the token: it is wrong, expired or revoked. `nightjar login` saves another.";
  }
  return messageOf(error);
}
