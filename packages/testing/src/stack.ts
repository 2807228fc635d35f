import { randomBytes } from "node:crypto";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { createTestDatabase, type TestDatabase } from "./database.ts";
import { freePort } from "./stack-ports.ts";
import { CliProcess, type Exit, type Variables } from "./stack-process.ts";

export type { Exit, Variables };
export type Part = "up" | "api" | "worker";

export interface StackOptions {
  /** For every process. */
  env?: Variables;
  /** The default is `["up"]`. With none, start them yourself. */
  parts?: Part[];
  /** `embedded` is the data folder's own Postgres and secret key, and all parts then share that folder. */
  database?: "test" | "embedded";
}

export interface Reply<Body> {
  status: number;
  headers: Headers;
  /** Parsed when it is JSON, else text. */
  body: Body;
}

/** Calls the API as an admin. The path is under /api/v1. */
export type Request = <Body = Record<string, unknown>>(
  method: string,
  path: string,
  body?: unknown,
) => Promise<Reply<Body>>;

export interface StackProcess {
  part: Part;
  pid: number;
  /** Nothing listens there for a worker. */
  url: string;
  dataDir: string;
  firstAdminLink: string | null;
  exited: Promise<Exit>;
  request: Request;
  kill(signal?: NodeJS.Signals): void;
  output(): string;
  stop(): Promise<Exit>;
  /** Stops the process if it still runs, and starts another on its port and data folder. */
  restart(env?: Variables): Promise<StackProcess>;
}

function requestAt(url: string, token: string): Request {
  return async <Body>(method: string, path: string, body?: unknown): Promise<Reply<Body>> => {
    const response = await fetch(`${url}/api/v1${path.replace(/^\/api\/v1(?=\/)/, "")}`, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(body !== undefined && { "content-type": "application/json" }),
      },
      body: JSON.stringify(body),
    });
    const { status, headers } = response;
    const isJson = /^application\/(problem\+)?json\b/.test(headers.get("content-type") ?? "");
    return { status, headers, body: (isJson ? await response.json() : await response.text()) as Body };
  };
}

/** The first process with an API has `url`, and the first of all has `dataDir`. Later ones get their own. */
export class Stack {
  readonly token = randomBytes(16).toString("hex");
  readonly url: string;
  readonly dataDir: string;
  /** For the test's own files. Removed on `stop`. */
  readonly folder: string;
  readonly databaseUrl: string | null;
  readonly request: Request;
  /** In the order of their first start. A restarted process takes the place of the old one. */
  readonly processes: StackProcess[] = [];
  readonly #database: TestDatabase | null;
  readonly #env: Variables;
  readonly #spawned: CliProcess[] = [];
  #starts = 0;
  #hasApi = false;

  constructor(folder: string, port: number, database: TestDatabase | null, env: Variables) {
    this.folder = folder;
    this.url = `http://127.0.0.1:${port}`;
    this.dataDir = join(folder, "data");
    this.databaseUrl = database?.url ?? null;
    this.request = requestAt(this.url, this.token);
    this.#database = database;
    this.#env = {
      NIGHTJAR_DATA_DIR: this.dataDir,
      NIGHTJAR_PORT: String(port),
      NIGHTJAR_ADMIN_TOKEN: this.token,
      NIGHTJAR_SANDBOX: "bubblewrap",
      NIGHTJAR_LOCAL_REPOS: dirname(folder),
      ...(database && {
        NIGHTJAR_DATABASE_URL: database.url,
        NIGHTJAR_SECRET_KEY: randomBytes(32).toString("hex"),
      }),
      ...env,
    };
  }

  get firstAdminLink(): string | null {
    return this.processes.find(({ url }) => url === this.url)?.firstAdminLink ?? null;
  }

  startUp(env?: Variables): Promise<StackProcess> {
    return this.start("up", env);
  }

  startApi(env?: Variables): Promise<StackProcess> {
    return this.start("api", env);
  }

  startWorker(env?: Variables): Promise<StackProcess> {
    return this.start("worker", env);
  }

  async start(part: Part, env: Variables = {}): Promise<StackProcess> {
    const number = this.#starts++;
    const takesUrl = part !== "worker" && !this.#hasApi;
    this.#hasApi ||= takesUrl;
    const own: Variables = {};
    if (number > 0 && this.#database) own.NIGHTJAR_DATA_DIR = `${this.dataDir}-${number}`;
    if (!takesUrl) own.NIGHTJAR_PORT = String(await freePort());
    const started = await this.#launch(part, { ...this.#env, ...own, ...env });
    this.processes.push(started);
    return started;
  }

  /** Starts any command, such as `backup`, with the stack's settings. */
  spawn(args: string[], env: Variables = {}): CliProcess {
    const child = new CliProcess(args, { ...this.#env, ...env });
    this.#spawned.push(child);
    return child;
  }

  /** Runs a command to its end. */
  async run(args: string[], env?: Variables): Promise<Exit & { output: string }> {
    const child = this.spawn(args, env);
    return { ...(await child.exited), output: child.output() };
  }

  /** Of every process, ended ones included. Under `up` the JSON log is in the data folder instead. */
  output(): string {
    return this.#spawned.map((child) => child.output()).join("\n");
  }

  async stop(): Promise<void> {
    await Promise.all(this.#spawned.map((child) => child.stop()));
    await this.#database?.drop();
    // A task can leave folders that even their owner may not enter.
    await execa("chmod", ["-R", "u+rwX", this.folder], { reject: false });
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async #launch(part: Part, env: Variables): Promise<StackProcess> {
    const child = this.spawn([part], env);
    await child.untilRunning();
    const url = `http://127.0.0.1:${env.NIGHTJAR_PORT}`;
    const started: StackProcess = {
      part,
      url,
      pid: child.pid,
      dataDir: env.NIGHTJAR_DATA_DIR ?? this.dataDir,
      firstAdminLink: child.firstAdminLink,
      exited: child.exited,
      request: requestAt(url, this.token),
      kill: (signal) => child.kill(signal),
      output: () => child.output(),
      stop: () => child.stop(),
      restart: async (changes) => {
        await child.stop();
        const next = await this.#launch(part, { ...env, ...changes });
        this.processes[this.processes.indexOf(started)] = next;
        return next;
      },
    };
    return started;
  }
}

/** Runs the real `nightjar` command, and resolves once every part is running. */
export async function startStack({
  env = {},
  parts = ["up"],
  database = "test",
}: StackOptions = {}): Promise<Stack> {
  const testDatabase = database === "test" ? await createTestDatabase() : null;
  const folder = await realpath(await mkdtemp(join(tmpdir(), "nightjar-stack-")));
  const stack = new Stack(folder, await freePort(), testDatabase, env);
  try {
    for (const part of parts) await stack.start(part);
  } catch (error) {
    await stack.stop();
    throw error;
  }
  return stack;
}
