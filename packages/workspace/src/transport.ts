import { writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import type { RouteOptions } from "@nightjar/sandbox/contract";
import { execa } from "execa";
import { GitError, type Remote } from "./contract.ts";
import { type GitOptions, type GitResult, ISOLATED_ENV, readable } from "./git.ts";
import { GIT_LIMITS, MIB } from "./limits.ts";
import { asOwnerOf } from "./local-repo.ts";
import type { ObjectStore } from "./object-store.ts";
import { explainFailure, REDIRECTED } from "./remote-failures.ts";
import { kindOf, sshAddressOf } from "./remote-url.ts";
import { withTemporaryFolder } from "./temporary.ts";

export interface RemoteCommand {
  name: "ls-remote" | "fetch" | "push";
  flags: string[];
  refs: string[];
  /** Where git runs. */
  store: ObjectStore;
  options: GitOptions;
}

const NETWORK_VARIABLE = /^((https?|all|no)_proxy|GIT_(PROXY_)?SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;
/** Any other exit code is the remote command's. */
const SSH_FAILED = 255;
const SSH_OPTIONS = [
  "BatchMode=yes",
  "IdentitiesOnly=yes",
  "IdentityAgent=none",
  "PreferredAuthentications=publickey",
  "StrictHostKeyChecking=accept-new",
  "UserKnownHostsFile=known_hosts",
  "GlobalKnownHostsFile=/dev/null",
  "UpdateHostKeys=no",
  "LogLevel=ERROR",
  `ConnectTimeout=${GIT_LIMITS.stallSeconds}`,
  `ServerAliveInterval=${GIT_LIMITS.stallSeconds}`,
];

/** A forge's error names its `kind`. Any other failure may pass too. */
function renewalFailure(error: unknown): GitError {
  const kind = error instanceof Error && "kind" in error ? error.kind : "unavailable";
  const code = kind === "unavailable" || kind === "rateLimited" ? "unreachable" : "auth";
  return new GitError(
    code,
    `The forge gave no token for git. ${error instanceof Error ? error.message : ""}`,
  );
}

/** Runs git against one remote, with its credential and nothing else of this machine's. */
export class Transport {
  readonly remote: Remote;
  readonly route: RouteOptions;
  /** Holds the known SSH hosts. */
  private readonly home: ObjectStore;

  constructor(remote: Remote, home: ObjectStore, route: RouteOptions = {}) {
    this.route = route;
    this.remote = remote;
    this.home = home;
  }

  /** For the next command. Commands may overlap, so a renewed credential gets a transport of its own. */
  async withFreshCredential(): Promise<Transport> {
    const credential = await this.remote.renew?.().catch((error: unknown) => {
      throw renewalFailure(error);
    });
    return credential ? new Transport({ url: this.remote.url, credential }, this.home, this.route) : this;
  }

  /** Resolves with what git printed, or rejects with a `GitError`. */
  async run(command: RemoteCommand): Promise<string> {
    if (this.remote.renew) return (await this.withFreshCredential()).run(command);
    const result = await this.dispatch(command);
    const printed = result.stdout.toString();
    if (result.ok) return printed;
    // A push reports a refused ref on its standard output.
    const words = this.redact(command.name === "push" ? `${result.complaint}\n${printed}` : result.complaint);
    throw explainFailure(words, this.remote);
  }

  /** What an SSH host answers when asked for its LFS server. */
  async authenticateLfs(operation: "download" | "upload", cancelSignal: AbortSignal): Promise<string> {
    const { login, port, path } = sshAddressOf(this.remote.url);
    const request = `git-lfs-authenticate ${/^[\w./~-]+$/.test(path) ? path : quote(path)} ${operation}`;
    const { failed, exitCode, stdout, stderr } = await this.withSsh((args) =>
      execa("ssh", [...args, ...(port ? ["-p", port] : []), "--", login, request], {
        cwd: this.home.folder,
        extendEnv: false,
        env: { PATH: process.env.PATH, ...ISOLATED_ENV },
        input: "",
        timeout: GIT_LIMITS.listMs,
        maxBuffer: MIB,
        cancelSignal,
        reject: false,
      }),
    );
    if (!failed) return stdout;
    if (exitCode === undefined || exitCode === SSH_FAILED) throw explainFailure(stderr, this.remote);
    throw new GitError("rejected", "The SSH host gives no access to Git LFS.", readable(stderr) || undefined);
  }

  private dispatch(command: RemoteCommand): Promise<GitResult> {
    switch (kindOf(this.remote.url)) {
      case "http":
        return this.overHttp(command);
      case "ssh":
        return this.overSsh(command);
      case "path":
        return this.overPath(command);
    }
  }

  private async overHttp(command: RemoteCommand): Promise<GitResult> {
    const basic = this.basicCredential();
    const options: GitOptions = {
      env: {
        GIT_SSL_CAINFO: process.env.CURL_CA_BUNDLE ?? process.env.SSL_CERT_FILE,
        ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name))),
        GIT_ALLOW_PROTOCOL: "http:https",
      },
      config: {
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": String(GIT_LIMITS.stallSeconds),
        // After a redirect git would send the header to the new host.
        ...(basic && {
          "http.extraHeader": `Authorization: Basic ${basic}`,
          "http.followRedirects": "false",
        }),
      },
    };
    const { url } = this.remote;
    const result = await invoke(command, url, options);
    // The usual redirect, GitLab's, only adds this ending.
    if (result.ok || !REDIRECTED.test(result.complaint) || url.endsWith(".git")) return result;
    return invoke(command, `${url}.git`, options);
  }

  private overSsh(command: RemoteCommand): Promise<GitResult> {
    return this.withSsh((args) =>
      invoke(command, this.remote.url, {
        cwd: this.home.folder,
        env: { GIT_ALLOW_PROTOCOL: "ssh", GIT_SSH_COMMAND: `ssh ${args.join(" ")}` },
      }),
    );
  }

  /** Lends the arguments for an `ssh` that runs in the home store's folder. */
  private withSsh<Result>(use: (args: string[]) => Promise<Result>): Promise<Result> {
    const { credential } = this.remote;
    if (credential?.type !== "deployKey") {
      throw new GitError("auth", "An SSH URL needs a deploy key. Add one to the repo, or use its HTTPS URL.");
    }
    return withTemporaryFolder(this.home.scratchFolder, async (folder) => {
      const keyFile = join(folder, "key");
      await writeFile(keyFile, credential.privateKey, { mode: 0o600 });
      // Relative paths, because SSH would expand a space or a percent sign in the data folder's name.
      const options = [...SSH_OPTIONS, `IdentityFile=${relative(this.home.folder, keyFile)}`];
      return use(["-F", "/dev/null", ...options.flatMap((option) => ["-o", option])]);
    });
  }

  private async overPath(command: RemoteCommand): Promise<GitResult> {
    const { url } = this.remote;
    const asOwner = await asOwnerOf(url).catch(() => {
      throw new GitError("unreachable", `This worker cannot see ${url}. Check that the repo is still there.`);
    });
    const service = command.name === "push" ? "receive-pack" : "upload-pack";
    // The repo's own settings could have a push update its working tree, or leave a cleanup running.
    const server = [
      ...asOwner,
      "GIT_PROTOCOL=version=2",
      "git",
      "-c",
      "receive.denyCurrentBranch=refuse",
      "-c",
      "receive.autogc=false",
      service,
    ];
    const flag = `--${service}=${server.map(quote).join(" ")}`;
    return invoke({ ...command, flags: [...command.flags, flag] }, url, {
      env: { GIT_ALLOW_PROTOCOL: "file" },
    });
  }

  basicCredential(): string | null {
    const { credential } = this.remote;
    if (credential?.type !== "token") return null;
    return Buffer.from(`${credential.username ?? "x-access-token"}:${credential.token}`).toString("base64");
  }

  /** A server may quote the credential in its refusal. */
  redact(text: string): string {
    const { credential } = this.remote;
    if (credential?.type !== "token") return text;
    return text.replaceAll(this.basicCredential() ?? "", "[token]").replaceAll(credential.token, "[token]");
  }
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function invoke(command: RemoteCommand, url: string, extra: GitOptions): Promise<GitResult> {
  const { name, flags, refs, store, options } = command;
  const config = { ...options.config, ...extra.config };
  return store.tryGit([name, ...flags, "--", url, ...refs], { ...options, ...extra, config });
}
