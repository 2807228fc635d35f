import { STATUS_CODES } from "node:http";
import type { Problem } from "@nightjar/protocol";

export const PROBLEM_TYPE = "application/problem+json";
const MAX_FIELD_ERRORS = 20;
const MAX_FIELD_CHARS = 200;

export interface FieldError {
  field: string;
  message: string;
}

/** A refusal whose message is meant for the caller. */
export class ProblemError extends Error {
  readonly status: number;
  readonly errors: FieldError[] | undefined;

  constructor(status: number, detail: string, errors?: FieldError[]) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }

  toJSON(): Problem {
    const { status, message: detail, errors } = this;
    return { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, detail, errors };
  }
}

/** 400 when the request does not fit its schema; 422 when it does, and still cannot be used. */
export function invalidFields(status: number, errors: FieldError[]): ProblemError {
  // An unknown field's name is the caller's own text.
  const shown = errors
    .slice(0, MAX_FIELD_ERRORS)
    .map(({ field, message }) => ({ field: field.slice(0, MAX_FIELD_CHARS).toWellFormed(), message }));
  const sentences = shown.map(({ field, message }) => `${field}: ${message.replace(/\.$/, "")}.`);
  return new ProblemError(status, sentences.join(" "), shown);
}

export function notJson(): ProblemError {
  return invalidFields(415, [{ field: "Content-Type", message: "must be application/json" }]);
}
