import { STATUS_CODES } from "node:http";
import type { Problem } from "@nightjar/protocol";

export const PROBLEM_TYPE = "application/problem+json";
const MAX_FIELD_ERRORS = 20;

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
export function invalidFields(status: 400 | 422, errors: FieldError[]): ProblemError {
  const shown = errors.slice(0, MAX_FIELD_ERRORS);
  const sentences = shown.map(({ field, message }) => `${field}: ${message.replace(/\.$/, "")}.`);
  return new ProblemError(status, sentences.join(" "), shown);
}
