import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { z } from "zod";

/** Reads a YAML or JSON file that a person wrote. Every error names the file. */
export async function readDocument<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
  let document: unknown;
  try {
    // An excerpt of the file could hold a model's key.
    document = parse(await readFile(path, "utf8"), { prettyErrors: false });
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${(error as Error).message}`);
  }
  const { data, error } = schema.safeParse(document ?? {});
  if (error) throw new Error(`${path} is not valid:\n${z.prettifyError(error)}`);
  return data;
}
