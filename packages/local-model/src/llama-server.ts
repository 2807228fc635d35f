import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import getPort from "get-port";
import { z } from "zod";

export interface LlamaServer {
  url: string;
  key: string;
  contextTokens: number;
  stop(): Promise<void>;
}

const HOST = "127.0.0.1";
/** Room for the prompt, the tools and a few files. A 4B model needs about 2.4 GB for it. */
const CONTEXT_TOKENS = 16_384;
/** The server's own 0.8 is meant for chat, and a tool call must be exact. */
const TEMPERATURE = 0.2;
const START_MINUTES = 10;
const POLL_MS = 100;
const LOG_TAIL_CHARS = 1500;
/** As variables, which an older build ignores and a user can override. Thinking takes minutes on a CPU. */
const TUNING = { LLAMA_ARG_REASONING: "off", LLAMA_ARG_CACHE_RAM: "1024" };

const Props = z.object({ default_generation_settings: z.object({ n_ctx: z.int().positive() }) });

/** Gives the window that the server settled on, which is smaller than we asked if the model's is. */
async function waitUntilReady(origin: string, key: string, signal: AbortSignal): Promise<number> {
  for (;;) {
    // This route answers 503 while the model loads.
    const response = await fetch(`${origin}/props`, {
      headers: { authorization: `Bearer ${key}` },
      signal,
    }).catch(() => undefined);
    if (response?.ok) return Props.parse(await response.json()).default_generation_settings.n_ctx;
    await response?.body?.cancel();
    await sleep(POLL_MS, undefined, { signal });
  }
}

export async function startLlamaServer(
  modelPath: string,
  onCrash: (message: string) => void,
  signal: AbortSignal,
): Promise<LlamaServer> {
  const port = await getPort({ host: HOST });
  const key = randomBytes(24).toString("hex");
  const flags = [
    "--model",
    modelPath,
    "--host",
    HOST,
    "--port",
    `${port}`,
    "--ctx-size",
    `${CONTEXT_TOKENS}`,
  ];
  const child = execa(
    "llama-server",
    [...flags, "--parallel", "1", "--jinja", "--no-webui", "--temp", `${TEMPERATURE}`],
    {
      // Other users can read a command line, so the key is not on it.
      env: { ...TUNING, ...process.env, LLAMA_API_KEY: key },
      stdin: "ignore",
      all: true,
      buffer: false,
      reject: false,
    },
  );
  let logTail = "";
  child.all?.setEncoding("utf8").on("data", (text: string) => {
    logTail = (logTail + text).slice(-LOG_TAIL_CHARS);
  });

  const ended = new AbortController();
  let state: "starting" | "serving" | "stopping" = "starting";
  const exited = child.then((result) => {
    const message =
      result.code === "ENOENT"
        ? "llama-server is not on PATH. Install llama.cpp, which provides it."
        : `llama-server stopped (${result.signal ?? result.code ?? `exit code ${result.exitCode}`}). Its last output:\n${stripVTControlCharacters(logTail)}`;
    ended.abort(new Error(message));
    if (state === "serving") onCrash(message);
  });
  const stop = async (): Promise<void> => {
    state = "stopping";
    child.kill();
    await exited;
  };

  const origin = `http://${HOST}:${port}`;
  const deadline = AbortSignal.timeout(START_MINUTES * 60_000);
  const giveUp = AbortSignal.any([signal, ended.signal, deadline]);
  try {
    const contextTokens = await waitUntilReady(origin, key, giveUp);
    state = "serving";
    return { url: `${origin}/v1`, key, contextTokens, stop };
  } catch (error) {
    const reason: unknown = giveUp.reason ?? error;
    await stop();
    throw deadline.aborted ? new Error(`llama-server was not ready after ${START_MINUTES} minutes.`) : reason;
  }
}
