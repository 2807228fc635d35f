import { FieldsError, fieldErrors } from "../lib/field-errors.ts";

/** An issue has no field of its own in the preview, so a refusal of it says which task it means. */
export function nameIssueErrors(error: Error): never {
  const errors = fieldErrors(error).map(({ field, message, line }) =>
    field.endsWith(".issue")
      ? { field: field.replace(/issue$/, "prompt"), message: `The issue ${message}` }
      : { field, message, line },
  );
  throw errors.length > 0 ? new FieldsError(errors) : error;
}
