import { posix } from "node:path";
import { HOME_DIR } from "@nightjar/protocol";
import type { PathInfo } from "@nightjar/sandbox/contract";
import { z } from "zod";
import { toolError } from "../define.ts";
import type { ToolContext, ToolResult } from "../tool.ts";

const MAX_PATH_CHARS = 4096;

/** Text that becomes a path or a program's argument. */
export const Argument = z
  .string()
  .refine((text) => text.length <= MAX_PATH_CHARS, `Longer than ${MAX_PATH_CHARS} characters`)
  .refine((text) => !text.includes("\0"), "Cannot hold a NUL character");

export const FilePath = Argument.refine((path) => path !== "", "Cannot be empty");

export interface Place extends PathInfo {
  /** Absolute, with its links as the model named them. */
  path: string;
}

export async function locate(named: string, { sandbox, cwd }: ToolContext): Promise<Place> {
  const path = posix.resolve(cwd, named.replace(/^~(?=\/|$)/, HOME_DIR));
  return { path, ...(await sandbox.stat(path)) };
}

export function notAFile({ path, type }: Place): ToolResult {
  if (type === "missing") return toolError(`${path} does not exist. Glob finds files by name.`);
  if (type === "directory") return toolError(`${path} is a folder. Glob lists its files.`);
  return toolError(`${path} is a device, pipe or socket, not a regular file. Use Bash for it.`);
}
