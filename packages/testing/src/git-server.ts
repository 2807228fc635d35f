import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { FIXTURE_GIT_ENV, type FixtureRepo } from "./git-fixtures.ts";

export interface GitHttpServer {
  /** The repo's URL. */
  url: string;
  /** The Authorization header of each request so far. */
  authorizations: (string | undefined)[];
  /** Runs before each request is served. It may wait, and it takes the request over by returning true. */
  intercept: ((request: IncomingMessage, response: ServerResponse) => Promise<boolean> | boolean) | null;
  close(): Promise<void>;
}

export function isAdmitted({ headers }: IncomingMessage, token: string | undefined): boolean {
  const login = Buffer.from(headers.authorization?.replace("Basic ", "") ?? "", "base64").toString();
  return !token || login.endsWith(`:${token}`);
}

/** Answers with `git http-backend`, a CGI program. */
async function serve(repo: FixtureRepo, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const url = new URL(request.url ?? "/", "http://localhost");
  const body = await buffer(request);
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...FIXTURE_GIT_ENV,
      GIT_PROJECT_ROOT: dirname(repo.path),
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: String(request.headers["git-protocol"] ?? ""),
      PATH_INFO: url.pathname.replace(/^\/[^/]+\//, `/${basename(repo.path)}/`),
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      REMOTE_USER: "admin",
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    },
  });
  backend.stdin.on("error", () => {}).end(body);
  const output = await buffer(backend.stdout);
  const bodyStart = output.indexOf("\r\n\r\n") + 4;
  for (const [, name = "", value = ""] of output.toString("latin1", 0, bodyStart).matchAll(/(.+?): (.*)/g)) {
    if (name === "Status") response.statusCode = Number.parseInt(value, 10);
    else response.setHeader(name, value);
  }
  response.end(output.subarray(bodyStart));
}

/** Serves a repo, and its siblings by name, over smart HTTP on loopback. A token must be every request's password. */
export async function startGitHttpServer(
  repo: FixtureRepo,
  { token, siblings }: { token?: string; siblings?: Record<string, FixtureRepo> } = {},
): Promise<GitHttpServer> {
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    handle.authorizations.push(request.headers.authorization);
    if (await handle.intercept?.(request, response)) return;
    const wanted = new Map(Object.entries({ ...siblings, "repo.git": repo })).get(
      request.url?.split("/")[1] ?? "",
    );
    if (!isAdmitted(request, token)) response.writeHead(401, { "WWW-Authenticate": "Basic" }).end();
    else if (!wanted) response.writeHead(404).end();
    else await serve(wanted, request, response);
  };
  const server = createServer((request, response) =>
    answer(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const handle: GitHttpServer = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/repo.git`,
    authorizations: [],
    intercept: null,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  return handle;
}
