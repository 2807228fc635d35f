import { Id, Problem } from "@nightjar/protocol";
import { z } from "zod";
import { PROBLEM_TYPE } from "../../problem.ts";

export const ById = z.object({ id: Id });
export const NoContent = z.undefined().describe("Done.");

export function problemOf(description: string, schema: z.ZodType = Problem): object {
  return { description, content: { [PROBLEM_TYPE]: { schema } } };
}

export const PROBLEMS = {
  "4xx": problemOf("A refusal. Nothing was stored."),
  "5xx": problemOf("A failure, or the database is away."),
};

/** The reply schema of a route that sends bytes. */
export function bytesOf(description: string, ...mediaTypes: string[]): object {
  return {
    description,
    content: Object.fromEntries(mediaTypes.map((type) => [type, { schema: z.unknown() }])),
  };
}

/** Sends a reply without checking it against its schema, for stored data that may have outgrown the schema. */
export function asStored(): (data: unknown) => string {
  return JSON.stringify;
}
