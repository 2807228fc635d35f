import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import which from "which";
import type { ForgeRig, RigUser } from "./forge-rig.ts";
import { createGiteaRepo, type GiteaCall, type GiteaRepo } from "./gitea-repo.ts";
import { freePort } from "./stack-ports.ts";

export type { RigUser } from "./forge-rig.ts";
export type { GiteaRepo } from "./gitea-repo.ts";

const program = which.sync("gitea", { nothrow: true });

export const hasGitea: boolean = program !== null;

export interface TestGitea extends ForgeRig<GiteaRepo> {
  url: string;
  /** Any API call, with a path such as `/notifications`. Throws unless it succeeds. */
  call: GiteaCall;
  /** Another token of a user, by default with the scopes that Nightjar asks for. */
  createToken(login: string, scopes?: string[]): Promise<string>;
  /** Posts a form of the site, for what the API cannot do. Throws unless it succeeds. */
  submit(by: RigUser, path: string, form: Record<string, string>): Promise<void>;
}

const PASSWORD = randomBytes(12).toString("hex");
const NIGHTJAR_SCOPES = ["write:repository", "write:issue", "read:user"];

function configuration(folder: string, port: number): string {
  return `
WORK_PATH = ${folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
NO_REPLY_ADDRESS = noreply.example.test
[oauth2]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[git.config]
core.fsync = none
[log]
LEVEL = Error
`;
}

/** A real Gitea on loopback and SQLite, in a folder of its own. */
export async function startGitea(): Promise<TestGitea> {
  if (!program) throw new Error("gitea is not on PATH. `npm test` installs it.");
  const folder = await mkdtemp(join(tmpdir(), "nightjar-gitea-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const apiUrl = `${url}/api/v1`;
  await writeFile(join(folder, "app.ini"), configuration(folder, port));
  const server = execa(program, ["web", "--config", join(folder, "app.ini"), "--work-path", folder], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, USER: "gitea" },
    extendEnv: false,
    reject: false,
  });
  const stop = async (): Promise<void> => {
    server.kill("SIGKILL");
    await server;
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  };

  let failure: string | undefined;
  server.then(({ message }) => {
    failure = `Gitea did not start: ${message}`;
  });
  while (!(await fetch(`${apiUrl}/version`).catch(() => null))?.ok) {
    if (failure) return stop().then(() => Promise.reject(new Error(failure)));
    await sleep(50);
  }

  const send = async <T>(authorization: string, method: string, path: string, body?: object): Promise<T> => {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(apiUrl + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return JSON.parse(text || "null") as T;
  };
  const call: GiteaCall = (by, method, path, body) => send(`token ${by.token}`, method, path, body);
  const createToken = async (login: string, scopes: string[] = NIGHTJAR_SCOPES): Promise<string> => {
    const basic = `Basic ${btoa(`${login}:${PASSWORD}`)}`;
    const name = randomBytes(8).toString("hex");
    return (await send<{ sha1: string }>(basic, "POST", `/users/${login}/tokens`, { name, scopes })).sha1;
  };
  // The sign-up form saves a start of the program for each user. Whoever uses it first is the admin.
  const createUser = async (login: string, fullName?: string): Promise<RigUser> => {
    const form = { user_name: login, email: `${login}@example.test`, password: PASSWORD, retype: PASSWORD };
    const body = new URLSearchParams(form);
    const response = await fetch(`${url}/user/sign_up`, { method: "POST", body, redirect: "manual" });
    if (response.status !== 303) throw new Error(`Gitea refused to sign up "${login}".`);
    const user = { login, token: await createToken(login, ["all"]) };
    if (fullName) await call(user, "PATCH", "/user/settings", { full_name: fullName });
    return user;
  };
  const submit: TestGitea["submit"] = async ({ login }, path, form) => {
    const cookies = new Map<string, string>();
    const visit = async (page: string, fields?: Record<string, string>): Promise<void> => {
      const response = await fetch(url + page, {
        redirect: "manual",
        headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
        ...(fields && {
          method: "POST",
          body: new URLSearchParams({ ...fields, _csrf: cookies.get("_csrf") ?? "" }),
        }),
      });
      if (response.status >= 400) throw new Error(`Gitea answered ${page} with ${response.status}.`);
      for (const cookie of response.headers.getSetCookie()) {
        const [name = "", value = ""] = cookie.split(/[=;]/);
        cookies.set(name, value);
      }
    };
    await visit("/user/login", { user_name: login, password: PASSWORD });
    await visit("/user/settings");
    await visit(path, form);
  };
  await createUser("site-admin");

  return {
    url,
    apiUrl,
    call,
    createToken,
    submit,
    createUser,
    createRepo: (owner, name, files, options) =>
      createGiteaRepo(call, owner, name, files, options?.private ?? false),
    stop,
  };
}
