import { SandboxFileError } from "@nightjar/sandbox/contract";
import { z } from "zod";
import type { PreparedCall, Tool, ToolContext, ToolResult } from "./tool.ts";

export const MAX_RESULT_CHARS = 30_000;

export interface ToolSpec<Input> {
  name: string;
  description: string;
  /** Unknown fields are dropped: models add some that other agents' tools take. */
  input: z.ZodType<Input>;
  changesFiles: boolean;
  prepare(input: Input, context: ToolContext): Promise<PreparedCall | ToolResult>;
}

export function toolError(text: string): ToolResult {
  return { isError: true, text };
}

function inputSchemaOf(input: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(input, {
    io: "input",
    // Zod spells out the safe range of every integer, which costs tokens and says nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return schema;
}

/** Many models send null for a field that they mean to leave out. */
function withoutNulls(_key: string, value: unknown): unknown {
  return value ?? undefined;
}

function parseInput<Input>({ name, input }: ToolSpec<Input>, text: string): { value: Input } | ToolResult {
  let json: unknown;
  try {
    json = JSON.parse(text.trim() || "{}", withoutNulls);
  } catch (error) {
    const cause = (error as SyntaxError).message;
    return toolError(`The input is not valid JSON (${cause}), so nothing ran. Call ${name} again.`);
  }
  const parsed = input.safeParse(json);
  if (parsed.success) return { value: parsed.data };
  return toolError(`The input does not fit ${name}, so nothing ran:\n${z.prettifyError(parsed.error)}`);
}

async function orFileError<Value>(work: Promise<Value>): Promise<Value | ToolResult> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof SandboxFileError) return toolError(error.message);
    throw error;
  }
}

export function defineTool<Input>(spec: ToolSpec<Input>): Tool {
  const { name, description, changesFiles } = spec;
  return {
    definition: { name, description, inputSchema: inputSchemaOf(spec.input) },
    changesFiles,
    async prepare(text, context) {
      const parsed = parseInput(spec, text);
      if ("isError" in parsed) return parsed;
      const call = await orFileError(spec.prepare(parsed.value, context));
      if ("isError" in call) return call;
      return {
        ...call,
        action: { ...call.action, input: parsed.value as Record<string, unknown> },
        preview: () => orFileError(call.preview()),
        run: (options) => orFileError(call.run(options)),
      };
    },
  };
}
