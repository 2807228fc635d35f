import type { Problem } from "@nightjar/protocol";
import { ApiError } from "@nightjar/sdk";

/** `line` is the one of the field's text that is at fault, from 1. */
export type FieldError = NonNullable<Problem["errors"]>[number] & { line?: number };

/** Errors that the page found by itself, or has placed better than the service could. */
export class FieldsError extends Error {
  readonly errors: FieldError[];

  constructor(errors: FieldError[]) {
    super(errors.map(({ message }) => message).join("; "));
    this.errors = errors;
  }
}

export function fieldErrors(error: Error | null): FieldError[] {
  if (error instanceof FieldsError) return error.errors;
  return error instanceof ApiError ? (error.problem.errors ?? []) : [];
}

function isAbout({ field }: FieldError, names: string[]): boolean {
  return names.some((name) => `${field}.`.startsWith(`${name}.`));
}

/** What the service said about the named fields, or about a part of one, such as one line of a list. */
export function errorOfFields(error: Error | null, names: string[]): string | undefined {
  const own = fieldErrors(error).filter((each) => isAbout(each, names));
  // An item that has a field to itself is not a line of anything.
  const lineOf = (field: string): number =>
    names.includes(field) ? 0 : Number(/\.(\d+)$/.exec(field)?.[1]) + 1;
  const sentences = own.map(({ field, message, line = lineOf(field) }) =>
    line ? `Line ${line}: ${message}` : message,
  );
  return sentences.join("; ") || undefined;
}

/** The service's messages either are sentences, or go on from the field's name. */
function inWords({ field, message }: FieldError): string {
  const name = field.split(".").findLast((part) => !/^\d+$/.test(part)) ?? field;
  const subject = `The ${name === "cron" ? "cron expression" : name.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase()} `;
  return `${/^[a-z]/.test(message) ? subject : ""}${message.replace(/\.$/, "")}.`;
}

/** What is left to say when the named fields have shown their own errors. It holds none of the API's paths. */
export function errorBeyondFields(error: Error | null, names: string[]): string | undefined {
  const errors = fieldErrors(error);
  if (errors.length === 0) return error?.message;
  return (
    errors
      .filter((each) => !isAbout(each, names))
      .map(inWords)
      .join(" ") || undefined
  );
}
