import { basename } from "node:path";
import type { ModelConnection } from "@nightjar/protocol";
import { DEFAULT_CHOICE, resolveChoice } from "./choice.ts";
import { fetchModel, isGguf } from "./download.ts";
import { startLlamaServer } from "./llama-server.ts";

export interface LocalModelOptions {
  /** A short name, `owner/repo/file.gguf` on the hub, or a file's path. */
  choice?: string;
  cacheDir: string;
  /** Gets whole lines for a person to read, and later the news if the server stops by itself. */
  onProgress(line: string): void;
  /** Cancels the download and the start. A server that is up is ended by `stop`. */
  signal: AbortSignal;
  hubUrl?: string;
}

export interface LocalModel {
  connection: ModelConnection;
  caveat: string;
  stop(): Promise<void>;
}

const HUB_URL = "https://huggingface.co";
const MAX_ID_CHARS = 100;
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const CAVEAT =
  "A model small enough for an ordinary computer is for trying Nightjar out, not for real work. At best it " +
  "makes a small edit to a file that you name. Expect it to misread tasks, repeat itself and claim success " +
  "that it has not earned, and on a CPU to take minutes for a step. Read every diff.";

export async function serveLocalModel(options: LocalModelOptions): Promise<LocalModel> {
  const { choice = DEFAULT_CHOICE, hubUrl = HUB_URL, onProgress, signal } = options;
  signal.throwIfAborted();
  const source = resolveChoice(choice);
  const path = typeof source === "string" ? source : await fetchModel(source, { ...options, hubUrl });
  if (!(await isGguf(path))) throw new Error(`${path} is not a GGUF file.`);

  const modelId = basename(path, ".gguf")
    .replace(/[^\w.-]+/g, "-")
    .slice(0, MAX_ID_CHARS);
  onProgress(`Loading ${modelId}`);
  const { url, key, contextTokens, stop } = await startLlamaServer(path, onProgress, signal);
  return {
    connection: { name: `openai-compatible/${modelId}`, url, key, contextTokens, prices: FREE },
    caveat: CAVEAT,
    stop,
  };
}
