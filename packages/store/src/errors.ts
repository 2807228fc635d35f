/** The service cannot start. The message tells a person what to do. */
export class StartupError extends Error {}

export class NotFoundError extends Error {
  constructor(what: string, id: string) {
    super(`There is no ${what} with the id ${id}.`);
  }
}

/** The request is well formed, but the thing's present state rules it out. */
export class ConflictError extends Error {}

export class InvalidFieldError extends Error {
  readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

export class LeaseLostError extends Error {
  constructor(options?: ErrorOptions) {
    super("This worker no longer holds the task.", options);
  }
}
