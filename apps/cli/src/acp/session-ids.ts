import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { USER_FOLDERS } from "../settings.ts";

/**
 * An editor needs a session's id before the first prompt, which is what makes the task. Each pair of ids is the
 * name of an empty file here, so that several editors can add theirs at once.
 */
const FOLDER = join(USER_FOLDERS.config, "editor-sessions");

export interface SessionIds {
  sessionId: string;
  taskId: string;
}

export async function rememberSession({ sessionId, taskId }: SessionIds): Promise<void> {
  await mkdir(FOLDER, { recursive: true, mode: 0o700 });
  await writeFile(join(FOLDER, `${sessionId}.${taskId}`), "");
}

export async function knownSessions(): Promise<SessionIds[]> {
  const names = await readdir(FOLDER).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return [];
    throw error;
  });
  return names.map((name) => {
    const [sessionId = "", taskId = ""] = name.split(".");
    return { sessionId, taskId };
  });
}
