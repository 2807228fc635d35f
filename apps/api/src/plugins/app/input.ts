import { isUtf8 } from "node:buffer";
import type { FastifyRequest, FastifySchemaCompiler } from "fastify";
import { z } from "zod";
import { type FieldError, invalidFields, notJson, type ProblemError } from "../../problem.ts";
import type { App } from "../../services.ts";

export const NoFields = z.strictObject({});

function isOtherType({ code, path }: z.core.$ZodIssue): boolean {
  return code === "invalid_type" && path.length === 0;
}

function fieldErrors(issue: z.core.$ZodIssue, part: string): FieldError[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      field: [...issue.path, key].join("."),
      message: "is not a known field",
    }));
  }
  // Of a text or an object, say, the one that the value set out to be knows what is wrong with it.
  const meant = issue.code === "invalid_union" ? issue.errors.filter((each) => !each.some(isOtherType)) : [];
  if (meant.length === 1)
    return meant
      .flat()
      .flatMap((inner) => fieldErrors({ ...inner, path: [...issue.path, ...inner.path] }, part));
  const field = issue.path.join(".");
  return [{ field: field === "idempotency-key" ? "Idempotency-Key" : field || part, message: issue.message }];
}

function wordMissing(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type") return undefined;
  return issue.input === undefined ? "is required" : undefined;
}

function validate(
  schema: z.ZodType,
  data: unknown,
  part: string,
): { value: unknown } | { error: ProblemError } {
  const result = schema.safeParse(data, { error: wordMissing });
  if (result.success) return { value: result.data };
  return {
    error: invalidFields(
      // An id that could not be one names nothing, like any other unknown id.
      part === "params" ? 404 : 400,
      result.error.issues.flatMap((issue) => fieldErrors(issue, part)),
    ),
  };
}

const validatorCompiler: FastifySchemaCompiler<z.ZodType> =
  ({ schema, httpPart = "request" }) =>
  // Fastify passes null for a missing body.
  (data) =>
    validate(schema, data ?? undefined, httpPart);

/** Clients set a content type out of habit, so an empty body counts as none whatever its type. */
function parseBodies(app: App): void {
  // Every body is a strict object, whose schema refuses `__proto__` by name.
  const parseJson = app.getDefaultJsonParser("ignore", "ignore");
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>("application/json", { parseAs: "buffer" }, (request, bytes, done) => {
    if (bytes.length === 0) done(null, undefined);
    else if (isUtf8(bytes)) parseJson(request, bytes.toString(), done);
    else done(invalidFields(400, [{ field: "body", message: "is not valid UTF-8" }]));
  });
  app.addContentTypeParser<Buffer>("*", { parseAs: "buffer" }, (_request, bytes, done) => {
    if (bytes.length === 0) done(null, undefined);
    else done(notJson());
  });
}

/** For a plugin whose routes take bytes, whatever their type. */
export function leaveBodiesUnparsed(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, bytes, done) => done(null, bytes));
}

export function strictInput(app: App): void {
  app.setValidatorCompiler(validatorCompiler);
  parseBodies(app);
  app.addHook("preValidation", async ({ body, routeOptions }: FastifyRequest) => {
    // Bytes come only from a route's own parser.
    if (body === undefined || Buffer.isBuffer(body) || routeOptions.schema?.body) return;
    const result = validate(NoFields, body, "body");
    if ("error" in result) throw result.error;
  });
}
