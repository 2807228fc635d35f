import { type Announcement, type CallName, type Failure, GUEST_LIMITS, type ReplyOf } from "@nightjar/guest";
import { madeStorable } from "@nightjar/protocol";
import { z } from "zod";

/** Room for both ends and the note between them. */
const MAX_OUTPUT_CHARS = 2 * GUEST_LIMITS.outputEndBytes + 2000;
const MAX_PATH_CHARS = 8192;
const MAX_MESSAGE_CHARS = 2000;

const textUpTo = (chars: number): z.ZodType<string> =>
  z.string().transform((text) => madeStorable(text.slice(0, chars)));
const path = z.string().max(MAX_PATH_CHARS).transform(madeStorable);
const exitCode = z.int().min(0).max(255).nullable();
const outcome = { exitCode, ending: z.enum(["exited", "timedOut", "aborted", "outputLimit"]) };
const output = textUpTo(MAX_OUTPUT_CHARS);
const program = z.object({ ...outcome, stderr: textUpTo(GUEST_LIMITS.stderrBytes) });
const background = z.object({ running: z.boolean(), exitCode, output }).nullable();
const rawPath = z.string().max(MAX_PATH_CHARS);
const noticed = z.discriminatedUnion("kind", [
  z.object({ path: rawPath, kind: z.enum(["gone", "unread", "other"]) }),
  z.object({ path: rawPath, kind: z.literal("file"), isExecutable: z.boolean(), base64: z.string() }),
]);

/** All that a guest may answer. */
export const REPLIES: { [Name in CallName]: z.ZodType<ReplyOf<Name>> } = {
  configure: z.null(),
  abort: z.null(),
  shell: z.object({ ...outcome, output, cwd: path }),
  startBackground: z.string().regex(/^[\w-]{1,32}$/),
  readBackground: background,
  stopBackground: background,
  stopProcesses: z.null(),
  exec: program,
  spawn: program,
  stat: z.object({
    type: z.enum(["file", "directory", "other", "missing"]),
    realPath: path,
    size: z.number().nonnegative(),
  }),
  readFile: z.null(),
  writeFile: z.null(),
  watchChanges: z.boolean(),
  takeChanges: z.array(noticed).max(GUEST_LIMITS.noticedPaths).nullable(),
  refuse: z.null(),
};

export const FAILURE: z.ZodType<Failure> = z.object({
  code: z
    .string()
    .regex(/^E[A-Z0-9]{1,20}$/)
    .nullable(),
  message: textUpTo(MAX_MESSAGE_CHARS),
});

/** An honest guest passes on whatever a command asked for, so a bad host is refused later and is no offence. */
export const ANNOUNCEMENT: z.ZodType<Announcement> = z.object({
  id: z.int().positive(),
  host: textUpTo(1024),
  port: z.int(),
});
