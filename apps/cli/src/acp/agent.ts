import { randomUUID } from "node:crypto";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { ATTACHMENT_LIMITS, Id, MODE_WORDS, Mode, type Repo } from "@nightjar/protocol";
import { ApiError } from "@nightjar/sdk";
import { findRepo, readCheckout } from "../client/find-repo.ts";
import { explain, findServer, findUrl, type Server } from "../client/server.ts";
import type { ServerOptions } from "../client/server-options.ts";
import { VERSION } from "../settings.ts";
import { printable, tell } from "../terminal.ts";
import { type OpeningOptions, openingFor } from "./opening.ts";
import { rootFor } from "./paths.ts";
import { Session } from "./session.ts";
import { knownSessions } from "./session-ids.ts";

const AUTH_REQUIRED = -32000;
const INTERNAL_ERROR = -32603;
/** Twice all that a task may have attached: base64 makes it a third larger. */
const MAX_MESSAGE_BYTES = 2 * ATTACHMENT_LIMITS.bytesPerTask;

const SAVED_LOGIN = {
  id: "saved-login",
  name: "Use the saved login",
  description: "Run `nightjar login` in a terminal first, or set NIGHTJAR_URL and NIGHTJAR_TOKEN.",
};
const TERMINAL_LOGIN: acp.AuthMethod = {
  type: "terminal",
  id: "login",
  name: "Log in to Nightjar",
  args: ["--login"],
};

export interface AcpOptions extends ServerOptions, OpeningOptions {
  repo?: string;
}

/** Editors show an error's message, and offer to log in on one code. */
async function answering<Reply>(reply: Promise<Reply>): Promise<Reply> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof acp.RequestError) throw error;
    const code = error instanceof ApiError && error.status === 401 ? AUTH_REQUIRED : INTERNAL_ERROR;
    throw new acp.RequestError(code, printable(explain(error)));
  }
}

function modesOf({ mode }: Session): acp.SessionModeState {
  const offered = Mode.options.filter((id) => id !== "bypassPermissions" || id === mode);
  const availableModes = offered.map((id) => ({
    id,
    name: MODE_WORDS[id].label,
    description: MODE_WORDS[id].hint,
  }));
  return { currentModeId: mode, availableModes };
}

/** The agent's side of one editor's connection. */
class NightjarAgent {
  readonly #options: AcpOptions;
  readonly #sessions = new Map<string, Session>();
  #hasForms = false;

  constructor(options: AcpOptions) {
    this.#options = options;
  }

  initialize({ clientCapabilities }: acp.InitializeRequest): acp.InitializeResponse {
    this.#hasForms = Boolean(clientCapabilities?.elicitation?.form);
    return {
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "nightjar", title: "Nightjar", version: VERSION },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        sessionCapabilities: { list: {} },
      },
      authMethods: clientCapabilities?.auth?.terminal ? [TERMINAL_LOGIN, SAVED_LOGIN] : [SAVED_LOGIN],
    };
  }

  async authenticate({ methodId }: acp.AuthenticateRequest): Promise<void> {
    if (methodId !== SAVED_LOGIN.id)
      throw acp.RequestError.invalidParams(undefined, "There is no such method.");
    await (await this.#connect()).client.me();
  }

  async newSession(
    request: acp.NewSessionRequest,
    editor: acp.AgentContext,
  ): Promise<acp.NewSessionResponse> {
    const server = await this.#connect();
    const sessionId = randomUUID();
    const session = await this.#open(
      sessionId,
      server,
      await this.#repoOf(server, request.cwd),
      request,
      editor,
    );
    return { sessionId, modes: modesOf(session) };
  }

  /** A task's own id serves as a session's, so that one which began elsewhere can be opened. */
  async loadSession(
    request: acp.LoadSessionRequest,
    editor: acp.AgentContext,
  ): Promise<acp.LoadSessionResponse> {
    const { sessionId } = request;
    if (!Id.safeParse(sessionId).success) throw acp.RequestError.sessionNotFound(sessionId);
    const server = await this.#connect();
    const taskId = (await knownSessions()).find((ids) => ids.sessionId === sessionId)?.taskId ?? sessionId;
    const task = await server.client.getTask(taskId).catch((error: unknown) => {
      throw error instanceof ApiError && error.status === 404
        ? acp.RequestError.sessionNotFound(sessionId)
        : error;
    });
    const session = await this.#open(
      sessionId,
      server,
      await server.client.getRepo(task.repoId),
      request,
      editor,
    );
    await session.load(server, task);
    return { modes: modesOf(session) };
  }

  async listSessions({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const server = await this.#connect();
    const folder = cwd ?? process.cwd();
    const { id: repoId } = await this.#repoOf(server, folder);
    const { items, next } = await server.client.listTasks({ repoId, after: cursor ?? undefined });
    const sessionIds = new Map((await knownSessions()).map(({ taskId, sessionId }) => [taskId, sessionId]));
    const sessions = items.map(({ id, title, updatedAt }) => ({
      sessionId: sessionIds.get(id) ?? id,
      cwd: folder,
      title,
      updatedAt,
    }));
    return { sessions, nextCursor: next };
  }

  async setMode({ sessionId, modeId }: acp.SetSessionModeRequest): Promise<void> {
    const mode = Mode.safeParse(modeId).data;
    if (!mode) throw acp.RequestError.invalidParams(undefined, `The modes are ${Mode.options.join(", ")}.`);
    await this.#session(sessionId).setMode(mode);
  }

  async prompt({ sessionId, prompt }: acp.PromptRequest): Promise<acp.PromptResponse> {
    return { stopReason: await this.#session(sessionId).prompt(prompt) };
  }

  async cancel({ sessionId }: acp.CancelNotification): Promise<void> {
    await this.#sessions.get(sessionId)?.cancel();
  }

  #session(id: string): Session {
    const session = this.#sessions.get(id);
    if (session) return session;
    throw acp.RequestError.sessionNotFound(id);
  }

  async #connect(known?: string): Promise<Server> {
    const url = known ?? (await findUrl(this.#options));
    return findServer({ ...this.#options, url }).catch((error: unknown) => {
      throw new acp.RequestError(AUTH_REQUIRED, explain(error));
    });
  }

  #repoOf({ client }: Server, cwd: string): Promise<Repo> {
    if (!isAbsolute(cwd)) throw acp.RequestError.invalidParams(undefined, "cwd must be an absolute path.");
    return findRepo(client, cwd, this.#options.repo);
  }

  async #open(
    id: string,
    server: Server,
    repo: Repo,
    { cwd, mcpServers }: acp.NewSessionRequest,
    editor: acp.AgentContext,
  ): Promise<Session> {
    if (mcpServers.length > 0) tell("The editor's MCP servers are not used: a task has those of its repo.");
    const [checkout, { role }] = await Promise.all([readCheckout(cwd), server.client.me()]);
    const session = new Session({
      id,
      editor,
      hasForms: this.#hasForms,
      isAdmin: role === "admin",
      root: await rootFor(cwd, checkout?.root),
      connect: () => this.#connect(server.url),
      opening: (client) => openingFor(client, { repo, checkout }, this.#options),
    });
    this.#sessions.get(id)?.leave();
    this.#sessions.set(id, session);
    return session;
  }
}

/** Resolves when the editor closes stdin. Its tasks go on. */
export async function serveEditor(options: AcpOptions, signal: AbortSignal): Promise<void> {
  const agent = new NightjarAgent(options);
  const stdio = acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin), {
    maxMessageBytes: MAX_MESSAGE_BYTES,
  });
  const connection = acp
    .agent({ name: "nightjar" })
    .onRequest("initialize", ({ params }) => agent.initialize(params))
    .onRequest("authenticate", ({ params }) => answering(agent.authenticate(params)))
    .onRequest("session/new", ({ params, client }) => answering(agent.newSession(params, client)))
    .onRequest("session/load", ({ params, client }) => answering(agent.loadSession(params, client)))
    .onRequest("session/list", ({ params }) => answering(agent.listSessions(params)))
    .onRequest("session/set_mode", ({ params }) => answering(agent.setMode(params)))
    .onRequest("session/prompt", ({ params }) => answering(agent.prompt(params)))
    .onNotification("session/cancel", ({ params }) => agent.cancel(params))
    .connect(stdio);
  if (process.stdin.isTTY)
    tell("This command is for an editor to start: see docs/editors.md. Ctrl-C ends it.");
  signal.addEventListener("abort", () => connection.close());
  if (!signal.aborted) await connection.closed;
}
