import { Problem } from "@nightjar/protocol";

/** The service answered with an error. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.problem = problem;
  }

  /** A proxy in front of the service answers in its own format, so the body may not be a problem document. */
  static async from(response: Response): Promise<ApiError> {
    const parsed = Problem.safeParse(await response.json().catch(() => null));
    if (parsed.success) return new ApiError(parsed.data);
    const { status, statusText } = response;
    const detail = `The server answered with status ${status}.`;
    return new ApiError({ type: "about:blank", title: statusText, status, detail });
  }
}

/** No answer came, so the request may or may not have taken effect. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";

  constructor(baseUrl: string, cause: unknown) {
    super(`Nightjar could not be reached at ${baseUrl}.`, { cause });
  }
}
