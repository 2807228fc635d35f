import { createPolicy } from "@nightjar/policy";
import { type RepoSettings, ToolDetails } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox/contract";
import { NO_EGRESS, startTestSandbox, type TestSandbox } from "@nightjar/testing/sandbox";
import { afterAll, beforeAll, beforeEach, expect } from "vitest";
import { BUILT_IN_TOOLS } from "../../src/tools/index.ts";
import type { PreparedCall, RunOptions, ToolContext, ToolResult } from "../../src/tools/tool.ts";

const LONGEST_RESULT_CHARS = 60_000;

export type Content = string | Buffer;

/** What the loop relies on, whatever the tool was given. */
export function checked(result: ToolResult): ToolResult {
  expect(result.text.trim()).not.toBe("");
  expect(result.text.length).toBeLessThan(LONGEST_RESULT_CHARS);
  expect(result.text.isWellFormed() && !result.text.includes("\0")).toBe(true);
  ToolDetails.optional().parse(result.details);
  return result;
}

export function failure(text: string | RegExp): object {
  return {
    isError: true,
    text: typeof text === "string" ? expect.stringContaining(text) : expect.stringMatching(text),
  };
}

/** Calls tools as the loop does: the folder and the files that were read carry over. */
export class Bench {
  context!: ToolContext;
  #knownFiles = new Set<string>();

  get cwd(): string {
    return this.context.cwd;
  }

  async enter(sandbox: Sandbox, cwd: string): Promise<void> {
    this.#knownFiles = new Set();
    const { signal } = new AbortController();
    this.context = {
      sandbox,
      egress: NO_EGRESS,
      cwd,
      knownFiles: this.#knownFiles,
      mayRead: () => true,
      isHostDenied: () => false,
      timeouts: {},
      mask: (text) => text,
      signal,
    };
    await this.sh(`mkdir -p ${cwd}`);
  }

  async restrict(permissions: RepoSettings["permissions"]): Promise<void> {
    const policy = await createPolicy([{ name: "repo", settings: { permissions }, mayLoosen: true }]);
    this.context.mayRead = (path) => policy.mayRead(path);
  }

  /** A string is passed on as the model's own JSON text. */
  tryPrepare(name: string, input: object | string): Promise<PreparedCall | ToolResult> {
    const tool = BUILT_IN_TOOLS.find(({ definition }) => definition.name === name);
    if (!tool) throw new Error(`There is no tool ${name}.`);
    return tool.prepare(typeof input === "string" ? input : JSON.stringify(input), { ...this.context });
  }

  async prepare(name: string, input: object): Promise<PreparedCall> {
    const prepared = await this.tryPrepare(name, input);
    if ("isError" in prepared) throw new Error(prepared.text);
    return prepared;
  }

  async call(name: string, input: object | string, options: Partial<RunOptions> = {}): Promise<ToolResult> {
    const prepared = await this.tryPrepare(name, input);
    const result = "isError" in prepared ? prepared : await prepared.run({ onOutput() {}, ...options });
    const { details } = checked(result);
    if (details?.kind === "read" || details?.kind === "edit") this.#knownFiles.add(details.path);
    if (details?.kind === "shell") this.context.cwd = details.cwd;
    return result;
  }

  /** The text of a call that must succeed. */
  async text(name: string, input: object): Promise<string> {
    const { isError, text } = await this.call(name, input);
    if (isError) throw new Error(text);
    return text;
  }

  async put(files: Record<string, Content>): Promise<void> {
    for (const [name, content] of Object.entries(files))
      await this.context.sandbox.writeFile(`${this.cwd}/${name}`, Buffer.from(content));
  }

  bytes(name: string): Promise<Buffer> {
    return this.context.sandbox.readFile(`${this.cwd}/${name}`, { offset: 0, length: 16_000_000 });
  }

  async sh(command: string): Promise<string> {
    const { exitCode, output } = await this.context.sandbox.shell({
      command,
      cwd: this.cwd,
      timeoutMs: 60_000,
    });
    if (exitCode !== 0) throw new Error(`${command} failed: ${output}`);
    return output.trimEnd();
  }
}

/** One real sandbox for the test file, and a new folder of its repository for each test. */
export function useBench(): Bench {
  const bench = new Bench();
  let sandbox: TestSandbox;
  let tests = 0;
  beforeAll(async () => {
    sandbox = await startTestSandbox();
    await bench.enter(sandbox, "/workspace");
    await bench.sh("git init -q");
  });
  beforeEach(() => bench.enter(sandbox, `/workspace/case-${++tests}`));
  afterAll(() => sandbox.dispose());
  return bench;
}

export const latin1 = (text: string): Buffer => Buffer.from(text, "latin1");
export const utf16le = (text: string): Buffer => Buffer.from(`\uFEFF${text}`, "utf16le");
export const utf16be = (text: string): Buffer => utf16le(text).swap16();

/** The ways in which people's editors save a text that is written here with LF. */
export const SAVED_AS: Record<string, (text: string) => Buffer> = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a BOM": (text) => Buffer.from(`\uFEFF${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  CR: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "Latin-1": latin1,
  "UTF-16 with CRLF": (text) => utf16le(text.replaceAll("\n", "\r\n")),
  "big-endian UTF-16": utf16be,
};
