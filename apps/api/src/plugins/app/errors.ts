import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { ConflictError, InvalidFieldError, NotFoundError, type Store } from "@nightjar/store";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { DATABASE_DOWN, isDatabaseOutage } from "../../database-outage.ts";
import { invalidFields, notJson, PROBLEM_TYPE, ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";

const DRAIN_MS = 5000;
const OUTAGE_RETRY_SECONDS = 2;

type ErrorHandler = (error: FastifyError, request: FastifyRequest, reply: FastifyReply) => Promise<void>;

function refusalFor(error: FastifyError, request: FastifyRequest): ProblemError | null {
  if (error instanceof ProblemError) return error;
  if (error instanceof NotFoundError) return new ProblemError(404, error.message);
  if (error instanceof ConflictError) return new ProblemError(409, error.message);
  if (error instanceof InvalidFieldError)
    return invalidFields(422, [{ field: error.field, message: error.message }]);
  const { code, statusCode = 500, message }: FastifyError = error;
  switch (code) {
    case "FST_ERR_CTP_BODY_TOO_LARGE":
      return invalidFields(413, [
        { field: "body", message: `is over the limit of ${request.routeOptions.bodyLimit} bytes` },
      ]);
    case "FST_ERR_CTP_INVALID_MEDIA_TYPE":
      return notJson();
    // Prisma's codes for a row, or the row that it refers to, that is gone.
    case "P2003":
    case "P2025":
      return new ProblemError(409, "Something that this request needs was deleted meanwhile.");
    case "FST_ERR_CTP_INVALID_JSON_BODY":
      return invalidFields(400, [{ field: "body", message: "is not valid JSON" }]);
    case "FST_ERR_BAD_URL":
      return invalidFields(400, [{ field: "path", message: "has a broken percent escape" }]);
    default:
      // `expose` marks the refusals of the static file server, such as a range past the end.
      if (!code?.startsWith("FST_") && !("expose" in error)) return null;
      return statusCode < 500 ? new ProblemError(statusCode, message) : null;
  }
}

/** Closing on a client that is still sending resets the connection, and it would never read why. */
async function* thenDrain(document: Buffer, { raw }: FastifyRequest): AsyncGenerator<Buffer> {
  yield document;
  await finished(raw.resume(), { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => {});
}

export function sendProblem(reply: FastifyReply, problem: ProblemError, extensions: object = {}): void {
  const { status } = problem;
  const document = Buffer.from(JSON.stringify({ ...problem.toJSON(), ...extensions }));
  if (status === 401) reply.header("www-authenticate", "Bearer");
  if (status === 503) reply.header("retry-after", OUTAGE_RETRY_SECONDS);
  reply.removeHeader("content-disposition");
  reply.code(status).type(PROBLEM_TYPE);
  reply.headers({ "cache-control": "no-store", "content-length": document.length });
  reply.send(status === 413 ? Readable.from(thenDrain(document, reply.request)) : document);
}

export function errorHandler(store: Store): ErrorHandler {
  async function failureFor(
    err: Error,
    { log, method, routeOptions, id }: FastifyRequest,
  ): Promise<ProblemError> {
    const context = { err, method, route: routeOptions.url };
    if (await isDatabaseOutage(err, store)) {
      log.warn(context, "a request failed while the database was away");
      return new ProblemError(503, `${DATABASE_DOWN} Try again shortly.`);
    }
    log.error(context, "a request failed");
    return new ProblemError(500, `Something went wrong in the service. Its log has the cause, under ${id}.`);
  }
  return async (error, request, reply) => {
    const problem = refusalFor(error, request) ?? (await failureFor(error, request));
    sendProblem(reply, problem);
    await reply;
  };
}

/** For what Node's parser refuses before there is a request. */
export function answerUnparsable({ code }: NodeJS.ErrnoException, connection: Socket): void {
  const known: Record<string, ProblemError> = {
    HPE_HEADER_OVERFLOW: new ProblemError(431, "The URL and headers are too long."),
    ERR_HTTP_REQUEST_TIMEOUT: new ProblemError(408, "The request took too long to arrive."),
  };
  const problem = (known[code ?? ""] ?? new ProblemError(400, "The request is not valid HTTP.")).toJSON();
  const body = JSON.stringify(problem);
  const head = `HTTP/1.1 ${problem.status} ${problem.title}\r\nContent-Type: ${PROBLEM_TYPE}\r\nContent-Length: ${body.length}`;
  if (connection.writable) connection.write(`${head}\r\nConnection: close\r\n\r\n${body}`);
  connection.destroy();
}

function methodsAt(app: App, url: string): string[] {
  return (["GET", "POST", "PUT", "PATCH", "DELETE"] as const).filter((method) => {
    const params = app.findRoute({ method, url })?.params;
    return params !== undefined && !("*" in params) && url !== "/api";
  });
}

/** Comes after the guard, so that a stranger does not learn which paths exist. */
export function problemReplies(app: App, { store }: Services): void {
  function refuseRoute({ method, url }: FastifyRequest, reply: FastifyReply): never {
    const allowed = methodsAt(app, url);
    const detail = `No route answers ${method} on this path. The routes are listed at /api/v1/openapi.json.`;
    if (allowed.length > 0) reply.header("allow", allowed.join(", "));
    throw new ProblemError(allowed.length > 0 ? 405 : 404, detail);
  }
  app.setErrorHandler(errorHandler(store));
  app.setNotFoundHandler(refuseRoute);
  // Fastify would first read the body, and report its faults instead.
  app.addHook("onRequest", async (request, reply) => {
    if (request.is404) refuseRoute(request, reply);
  });
}
