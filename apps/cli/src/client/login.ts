import { INPUT_LIMITS } from "@nightjar/protocol";
import { ApiError, NightjarClient } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { UsageError } from "./exit-codes.ts";
import { readText, STANDARD_INPUT } from "./input.ts";
import { Keyboard } from "./keyboard.ts";
import { LOGINS_FILE, readLogins, saveLogins } from "./logins.ts";
import { findUrl, givenToken, isOnThisMachine, serverAt } from "./server.ts";
import type { ServerOptions } from "./server-options.ts";

async function askToken(url: string, signal: AbortSignal): Promise<string> {
  const keyboard = process.stdin.isTTY && Keyboard.find();
  if (!keyboard) return readText(STANDARD_INPUT, INPUT_LIMITS.secretChars);
  tell(`Make a token at ${url}/tokens, with the scopes read, tasks and approvals.`);
  return keyboard.ask(signal, ({ password }, wiring) => password({ ...wiring, message: "Paste the token" }));
}

export async function login(options: ServerOptions, signal: AbortSignal): Promise<void> {
  const url = await findUrl(options);
  // No token goes to an address that was mistyped.
  const state = await new NightjarClient({ baseUrl: url }).signInState().catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
  if (typeof state?.needsFirstAdmin !== "boolean") throw new Error(`What answers at ${url} is not Nightjar.`);
  if (url.startsWith("http:") && !isOnThisMachine(url))
    tell("Warning: this address is not https, so anyone on the way can read the token.");
  const given = givenToken(url, options) ?? (await askToken(url, signal));
  if (!given.trim()) throw new UsageError(`No token was given. Make one at ${url}/tokens.`);
  const { client, token } = serverAt(url, given);
  const me = await client.me().catch((error: unknown) => {
    const isRefused = error instanceof ApiError && error.status === 401;
    throw isRefused ? new Error(`${url} does not accept that token. Nothing was saved.`) : error;
  });
  const { tokens } = await readLogins();
  await saveLogins({ current: url, tokens: { ...tokens, [url]: token } });
  tell(`Logged in to ${url} as ${me.name}. The token is in ${LOGINS_FILE}.`);
}

export async function logout(options: ServerOptions): Promise<void> {
  const url = await findUrl(options);
  const { current, tokens } = await readLogins();
  const { [url]: token, ...others } = tokens;
  if (token === undefined) return tell(`You were not logged in to ${url}.`);
  // The next command must not go to another server by surprise, so `current` stays.
  await saveLogins({ current, tokens: others });
  tell(`Logged out of ${url}. The token itself works until you revoke it at ${url}/tokens.`);
}
