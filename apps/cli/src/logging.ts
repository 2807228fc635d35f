import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { finished } from "node:stream";
import pino, { type Logger } from "pino";
import { createStream } from "rotating-file-stream";
import type { Settings } from "./settings.ts";
import { tell } from "./terminal.ts";

const LOG_FILE_SIZE = "10M";
const OLD_LOG_FILES = 3;

export interface Log {
  logger: Logger;
  /** Null when the log goes to standard output. */
  file: string | null;
  close(): Promise<void>;
}

interface LogLine {
  level: number;
  msg?: string;
  err?: { message?: string };
  taskId?: string;
  cause?: string;
}

function optionsFor({ logLevel }: Settings): pino.LoggerOptions {
  return { level: logLevel, timestamp: pino.stdTimeFunctions.isoTime };
}

function tellOfTrouble(json: string): void {
  const { level, msg, err, taskId, cause } = JSON.parse(json) as LogLine;
  // What ends the process is told as its last words.
  if (pino.levels.labels[level] === "fatal") return;
  const label = pino.levels.labels[level] === "warn" ? "Warning" : "Error";
  const parts = new Set([label, taskId && `task ${taskId}`, msg, cause, err?.message]);
  tell([...parts].filter(Boolean).join(": "));
}

export function logToStandardOutput(settings: Settings): Log {
  // By default pino writes in the background, and at exit a later line can overtake or replace an earlier one.
  const output = pino.destination({ sync: true });
  return { logger: pino(optionsFor(settings), output), file: null, close: async () => {} };
}

/** JSON goes to a bounded file, and only trouble reaches the terminal, in words. */
export async function logToDataFolder(settings: Settings, { tellsTrouble = true } = {}): Promise<Log> {
  const folder = join(settings.dataDir, "logs");
  const name = "nightjar.log";
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const stream = createStream(name, { path: folder, size: LOG_FILE_SIZE, rotate: OLD_LOG_FILES });
  finished(stream, (error) => error && tell(`Warning: cannot write the log: ${error.message}`));
  const streams = pino.multistream([
    { level: "trace", stream: { write: (json) => stream.writable && stream.write(json) } },
    ...(tellsTrouble ? [{ level: "warn" as const, stream: { write: tellOfTrouble } }] : []),
  ]);
  return {
    logger: pino(optionsFor(settings), streams),
    file: join(folder, name),
    close: () => new Promise((resolve) => stream.end(resolve)),
  };
}
