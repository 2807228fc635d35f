import { SandboxFileError } from "@nightjar/sandbox/contract";
import { z } from "zod";
import { clipMiddle } from "../clip.ts";
import type { PreparedCall, Tool, ToolContext, ToolResult } from "./tool.ts";

export const MAX_RESULT_CHARS = 30_000;
/** Above what any tool means to return, for the error that quotes something enormous. */
const MAX_TEXT_CHARS = 55_000;
const MAX_NAMED_FAULTS = 10;
/**
 * llama.cpp unrolls each length in a schema into its grammar. One that is too long makes it drop
 * the grammar of every tool, with no error. A longer bound is still checked, but not stated.
 */
const MAX_STATED_BOUND = 10;

const NOT_PERMITTED = "Check its mode with ls -l, or use a path under /workspace.";
const DISK_FULL = "Remove files that are not needed, and try again.";
const ADVICE_BY_CODE: Record<string, string> = {
  EACCES: NOT_PERMITTED,
  EPERM: NOT_PERMITTED,
  EROFS: "Write under /workspace, the home folder or /tmp.",
  ENOSPC: DISK_FULL,
  EDQUOT: DISK_FULL,
  ENAMETOOLONG: "Use a shorter name.",
  ENOTDIR: "Choose another path, or move the file that is in the way.",
  ELOOP: "Look at the links with ls -l.",
  EAGAIN: "End a background command with KillShell, and try again.",
};

export interface ToolSpec<Input> {
  name: string;
  description: string;
  /** Unknown fields are dropped: models add some that other agents' tools take. */
  input: z.ZodType<Input>;
  /** For a tool to which a null is not the same as a field that is left out. */
  keepsNulls?: boolean;
  changesFiles: boolean;
  prepare(input: Input, context: ToolContext): Promise<PreparedCall | ToolResult>;
}

export function toolError(text: string): ToolResult {
  return { isError: true, text };
}

function inputSchemaOf(input: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override: ({ jsonSchema }) => {
      // Zod spells out the safe range of every integer, which costs tokens and says nothing.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      for (const bound of ["maxLength", "maxItems"] as const) {
        if (Number(jsonSchema[bound]) > MAX_STATED_BOUND) delete jsonSchema[bound];
      }
    },
  });
  return schema;
}

/** Many models send null for a field that they mean to leave out. */
function withoutNulls(_key: string, value: unknown): unknown {
  return value ?? undefined;
}

function parseInput<Input>(
  { name, input, keepsNulls }: ToolSpec<Input>,
  text: string,
): { value: Input } | ToolResult {
  let json: unknown;
  try {
    json = JSON.parse(text.trim() || "{}", keepsNulls ? undefined : withoutNulls);
  } catch (error) {
    const cause = (error as SyntaxError).message;
    return toolError(
      `The input is not valid JSON (${cause}), so nothing ran. Call ${name} again with one JSON object.`,
    );
  }
  const parsed = input.safeParse(json);
  if (parsed.success) return { value: parsed.data };
  const faults = z.prettifyError({ issues: parsed.error.issues.slice(0, MAX_NAMED_FAULTS) });
  return toolError(`The input does not fit ${name}, so nothing ran. Mend this and call it again:\n${faults}`);
}

/** Providers refuse half a character, and some refuse NUL. */
function sendable(result: ToolResult, { mask }: ToolContext): ToolResult {
  const text = clipMiddle(mask(result.text), MAX_TEXT_CHARS);
  return { ...result, text: text.toWellFormed().replaceAll("\0", "␀") };
}

/** Every result leaves a tool through here. */
async function settle<Value extends object>(
  work: Promise<Value | ToolResult>,
  context: ToolContext,
): Promise<Value | ToolResult> {
  try {
    const value = await work;
    return "isError" in value ? sendable(value, context) : value;
  } catch (error) {
    if (!(error instanceof SandboxFileError)) throw error;
    const advice = ADVICE_BY_CODE[error.code] ?? "Look into it with Bash, or try again.";
    return sendable(toolError(`${error.message}\n${advice}`), context);
  }
}

export function defineTool<Input>(spec: ToolSpec<Input>): Tool {
  const { name, description, changesFiles } = spec;
  return {
    definition: { name, description, inputSchema: inputSchemaOf(spec.input) },
    changesFiles,
    async prepare(text, context) {
      const parsed = parseInput(spec, text);
      if ("isError" in parsed) return sendable(parsed, context);
      const call = await settle(spec.prepare(parsed.value, context), context);
      if ("isError" in call) return call;
      return {
        ...call,
        action: { ...call.action, input: parsed.value as Record<string, unknown> },
        preview: () => settle(call.preview(), context),
        run: (options) => settle(call.run(options), context),
      };
    },
  };
}
