import { readFileSync } from "node:fs";
import { GitObjectId, WORKSPACE_DIR } from "@nightjar/protocol";
import { type ExecRequest, type Sandbox, STATE_DIR } from "@nightjar/sandbox/contract";
import { GitError } from "./contract.ts";
import { configAsEnv, ISOLATED_ENV, readable, SAFE_CONFIG } from "./git.ts";
import type { View } from "./hidden-files.ts";
import { GIT_LIMITS, inMib } from "./limits.ts";
import { garbled, parseScan, type Scan } from "./scan.ts";
import { asRecords, fromRecords, type RawPath } from "./trees.ts";

function load(name: string): string {
  const read = (file: string): string => readFileSync(new URL(`scripts/${file}.sh`, import.meta.url), "utf8");
  return read("prelude") + read(name);
}

const SCRIPTS = {
  receive: load("receive"),
  switch: load("switch"),
  scan: load("scan"),
  hash: load("hash"),
  read: load("read"),
  stage: load("stage"),
  pack: load("pack"),
  remove: load("remove"),
};

const ENV = {
  ...ISOLATED_ENV,
  GIT_DIR: `${STATE_DIR}/git`,
  GIT_WORK_TREE: WORKSPACE_DIR,
  ...configAsEnv({
    ...SAFE_CONFIG,
    "core.excludesFile": `${WORKSPACE_DIR}/.git/info/exclude`,
    "core.fsmonitor": "",
    "core.safecrlf": "false",
  }),
};

const PACK_HEADER_BYTES = 12;

/** Runs Nightjar's git scripts in one sandbox. Each call is one round trip, and no answer is trusted. */
export class WorkspaceGit {
  private readonly sandbox: Sandbox;

  constructor(sandbox: Sandbox) {
    this.sandbox = sandbox;
  }

  async receive(pack: AsyncIterable<Uint8Array>, { patterns }: View): Promise<void> {
    await this.run("receive", patterns.length > 0 ? ["--promisor"] : [], {
      stdin: pack,
      timeoutMs: GIT_LIMITS.transferMs,
    });
  }

  /** See switch.sh for `args`. */
  async switchTo(args: (string | null)[], { absent, patterns }: View, spared: RawPath[]): Promise<void> {
    const words = [...args, absent.length, patterns.length].map((arg) => String(arg ?? ""));
    const stdin = asRecords([...absent, ...patterns, ...spared]);
    await this.run("switch", words, { stdin, timeoutMs: GIT_LIMITS.transferMs });
  }

  async scan(tree: string, mostUntracked: number, skipped: RawPath[]): Promise<Scan> {
    return parseScan(await this.run("scan", [tree, String(mostUntracked)], { stdin: asRecords(skipped) }));
  }

  async hashUnconverted(paths: RawPath[]): Promise<string[]> {
    return (await this.run("hash", [], { stdin: asRecords(paths) })).toString().split("\n");
  }

  readBlob(id: string): Promise<Buffer> {
    return this.run("read", [id], {});
  }

  async stage(removed: RawPath[], added: RawPath[]): Promise<{ tree: string; failed: RawPath[] }> {
    const output = await this.run("stage", [String(removed.length)], {
      stdin: asRecords([...removed, ...added]),
    });
    const [tree = "", ...failed] = fromRecords(output);
    if (!GitObjectId.safeParse(tree).success) throw garbled();
    return { tree, failed };
  }

  /** Null when there is no new object. */
  async pack(request: {
    against: string | null;
    withCommits: boolean;
    revisions: string[];
    maxBytes: number;
  }): Promise<Buffer | null> {
    const args = [request.against ?? "", request.withCommits ? "keep" : "", ...request.revisions];
    const pack = await this.run("pack", args, { maxOutputBytes: request.maxBytes });
    if (pack.length < PACK_HEADER_BYTES) throw garbled();
    return pack.readUInt32BE(PACK_HEADER_BYTES - 4) === 0 ? null : pack;
  }

  async remove(paths: RawPath[]): Promise<void> {
    await this.run("remove", [], { stdin: asRecords(paths) });
  }

  private async run(
    name: keyof typeof SCRIPTS,
    args: string[],
    options: Partial<ExecRequest>,
  ): Promise<Buffer> {
    const request = {
      argv: ["bash", "--norc", "-c", SCRIPTS[name], name, ...args],
      env: ENV,
      maxOutputBytes: GIT_LIMITS.outputBytes,
      timeoutMs: GIT_LIMITS.commandMs,
      ...options,
    };
    const result = await this.sandbox.exec(request);
    if (result.ending === "exited" && result.exitCode === 0) return result.stdout;
    const cause = {
      exited: readable(result.stderr) || `it ended with exit code ${result.exitCode}`,
      aborted: "it was stopped",
      timedOut: `it took more than ${request.timeoutMs / 1000} seconds`,
      outputLimit: `it gave more than ${inMib(request.maxOutputBytes)}`,
    }[result.ending];
    throw new GitError("checkpoint", `Git failed in the sandbox (${name}): ${cause}`);
  }
}
