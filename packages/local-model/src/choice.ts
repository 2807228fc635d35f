import { existsSync } from "node:fs";
import { resolve } from "node:path";

export interface HubFile {
  repo: string;
  file: string;
}

export const DEFAULT_CHOICE = "qwen3-4b";

/** Trained to call tools, under Apache 2.0, from their maker's own repositories. */
const SHORT_NAMES = new Map<string, HubFile>([
  ["qwen3-0.6b", { repo: "Qwen/Qwen3-0.6B-GGUF", file: "Qwen3-0.6B-Q8_0.gguf" }],
  ["qwen3-1.7b", { repo: "Qwen/Qwen3-1.7B-GGUF", file: "Qwen3-1.7B-Q8_0.gguf" }],
  ["qwen3-4b", { repo: "Qwen/Qwen3-4B-GGUF", file: "Qwen3-4B-Q4_K_M.gguf" }],
  ["qwen3-8b", { repo: "Qwen/Qwen3-8B-GGUF", file: "Qwen3-8B-Q4_K_M.gguf" }],
]);

/** No part starts with a dot, so the name stays inside the cache folder. */
const HUB_NAME = /^(?<repo>\w[\w.-]*\/\w[\w.-]*)\/(?<file>(\w[\w.-]*\/)*\w[\w.-]*\.gguf)$/;
const SPLIT_MODEL = /-\d{5}-of-\d{5}\.gguf$/;

/** A file on the hub, or the absolute path of one that is already here. */
export function resolveChoice(choice: string): HubFile | string {
  const named = SHORT_NAMES.get(choice.toLowerCase());
  if (named) return named;
  if (existsSync(choice)) return resolve(choice);
  const { repo, file } = HUB_NAME.exec(choice)?.groups ?? {};
  if (!repo || !file) {
    const names = [...SHORT_NAMES.keys()].join(", ");
    throw new Error(
      `There is no model or file ${JSON.stringify(choice)}. Choose one of ${names}, an owner/repo/file.gguf on huggingface.co, or the path of a GGUF file.`,
    );
  }
  if (SPLIT_MODEL.test(file)) {
    throw new Error(
      `${file} is one part of a split model. Download all its parts, and give the path of the first.`,
    );
  }
  return { repo, file };
}
