import { type Surroundings, warnIfUnpriced } from "@nightjar/agent";
import {
  argvFor,
  commandResult,
  failure,
  type Hook,
  type HookResult,
  headersFor,
  httpResult,
  PROMPT_HOOK_SYSTEM,
  promptFor,
  promptResult,
  timeoutMsOf,
} from "@nightjar/hooks";
import { fetchConfigured, type Model } from "@nightjar/models";
import type { HookHandler, HookKind } from "@nightjar/protocol";
import { Masker } from "@nightjar/store";
import { causeOf, fetchThrough } from "../egress-fetch.ts";
import { folderVariables } from "../repo-programs.ts";
import { ENV_FILE } from "./env-file.ts";

/** Enough for the input of a Write that a hook rewrites. */
const MAX_ANSWER_BYTES = 1024 * 1024;
const MIN_MASKED_CHARS = 8;
const TOO_LONG = `Its answer is longer than ${MAX_ANSWER_BYTES} bytes.`;

export interface HookCall {
  hook: Hook;
  key: string;
  inputJson: string;
  around: Surroundings;
  signal: AbortSignal;
  /** For a prompt hook that names one. */
  findModel(name: string): Model | null;
}

type Handler<Kind extends HookKind> = HookHandler & { type: Kind };

export function interruption(hook: Hook): HookResult {
  return failure(hook, "It was interrupted.", "interrupted");
}

function cutShort({ hook, signal }: HookCall): HookResult {
  return signal.aborted
    ? interruption(hook)
    : failure(hook, `It took more than ${timeoutMsOf(hook) / 1000} s.`, "timedOut");
}

function deadlineOf({ hook, signal }: HookCall): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout(timeoutMsOf(hook))]);
}

async function runCommand(handler: Handler<"command">, call: HookCall): Promise<HookResult> {
  const { hook, around, inputJson, signal } = call;
  const folders = folderVariables(around.root, hook.source);
  const own = {
    CLAUDE_CODE_REMOTE: "true",
    ...(hook.event === "SessionStart" && { CLAUDE_ENV_FILE: ENV_FILE }),
  };
  const chunks: Buffer[] = [];
  const { exitCode, ending, stderr } = await around.sandbox.spawn({
    argv: argvFor(handler, folders),
    cwd: around.log.state.cwd,
    env: { ...around.variables, ...folders, ...own },
    stdin: Buffer.from(`${inputJson}\n`),
    ...{ maxOutputBytes: MAX_ANSWER_BYTES, timeoutMs: timeoutMsOf(hook), signal },
    onOutput: (chunk) => chunks.push(chunk),
  });
  if (ending === "outputLimit") return failure(hook, TOO_LONG);
  // An abort also ends all of the sandbox's processes, which looks like an exit.
  if (exitCode === null || signal.aborted) return cutShort(call);
  return commandResult(hook, exitCode, new TextDecoder().decode(Buffer.concat(chunks)), stderr);
}

async function readBody({ body }: Response): Promise<string | null> {
  const chunks: Uint8Array[] = [];
  let roomBytes = MAX_ANSWER_BYTES;
  for await (const chunk of body ?? []) {
    roomBytes -= chunk.length;
    if (roomBytes < 0) return null;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** Its server may repeat a header, as in a complaint about it. */
function withoutHeaders(text: string, headers: Record<string, string>): string {
  const words = Object.values(headers).flatMap((value) => value.split(" "));
  const secrets = words
    .filter(({ length }) => length >= MIN_MASKED_CHARS)
    .map((value) => ({ name: "HEADER", value }));
  return new Masker(secrets).mask(text);
}

/** An error's message names the host, which only admins may see. */
function withoutAddress({ cause }: Error): string {
  const code = (cause as NodeJS.ErrnoException | undefined)?.code;
  return code ? `It could not be reached (${code}).` : "It could not be reached.";
}

/** A repo's goes out under the egress policy. An admin's goes where the admin said, as a model's request does. */
async function callUrl(handler: Handler<"http">, call: HookCall): Promise<HookResult> {
  const { hook, around, inputJson } = call;
  const send = hook.source ? fetchThrough(around.network) : fetchConfigured;
  const given = hook.source ? headersFor(handler, around.variables) : (handler.headers ?? {});
  const signal = deadlineOf(call);
  try {
    const headers = new Headers(given);
    headers.set("content-type", "application/json");
    const response = await send(handler.url, {
      method: "POST",
      headers,
      body: inputJson,
      redirect: "manual",
      signal,
    });
    const body = await readBody(response);
    if (body === null) return failure(hook, TOO_LONG);
    return httpResult(hook, response.status, hook.source ? body : withoutHeaders(body, given));
  } catch (error) {
    if (signal.aborted) return cutShort(call);
    if (!hook.source) return failure(hook, withoutAddress(error as Error));
    return failure(hook, error instanceof TypeError ? causeOf(error) : (error as Error).message);
  }
}

async function askModel(handler: Handler<"prompt">, call: HookCall): Promise<HookResult> {
  const { hook, key, around, inputJson } = call;
  const { log } = around;
  const model = (handler.model && call.findModel(handler.model)) || around.classifier;
  if (!model) return failure(hook, "Its model is no longer saved.");
  if (call.signal.aborted) return interruption(hook);
  if (await around.heldBack()) return failure(hook, "The task may spend no more, so no model was asked.");
  const messages = [{ role: "user" as const, text: promptFor(handler.prompt, inputJson) }];
  const reply = await model.call(
    { system: PROMPT_HOOK_SYSTEM, tools: [], messages, cacheKey: `${log.taskId}-hooks` },
    { signal: deadlineOf(call) },
  );
  const { usage } = reply;
  await log.append([
    ...warnIfUnpriced(log, model, usage),
    { type: "hook.prompted", data: { key, model: model.name, usage } },
  ]);
  if (!reply.ok) return reply.kind === "aborted" ? cutShort(call) : failure(hook, reply.message);
  return promptResult(
    hook,
    reply.blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join(""),
  );
}

/** Only a lost sandbox or lease rejects. */
export function runHandler(call: HookCall): Promise<HookResult> {
  const { handler } = call.hook;
  switch (handler.type) {
    case "command":
      return runCommand(handler, call);
    case "http":
      return callUrl(handler, call);
    case "prompt":
      return askModel(handler, call);
  }
}
