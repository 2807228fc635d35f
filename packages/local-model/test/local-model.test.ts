import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ModelName } from "@nightjar/protocol";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { type LocalModel, type LocalModelOptions, serveLocalModel } from "../src/index.ts";

const DEFAULT_FILE = "Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf";
const WEIGHTS = `GGUF${Array.from({ length: 20_000 }, (_, index) => index).join(" ")}`;

interface Hub {
  url: string;
  content: string;
  etag: string;
  fault?: "breaks off" | "stalls" | "forbids" | "lacks the file";
  /** Each download, as its path and its first byte. */
  downloads: [string, number][];
}

let folder: string;
let hub: Hub;
let lines: string[];

async function startHub(): Promise<Hub> {
  const state: Hub = { url: "", content: WEIGHTS, etag: '"one"', downloads: [] };
  const server = createServer(({ method, url = "", headers }, response) => {
    const { content, etag, fault } = state;
    if (fault === "forbids") return response.writeHead(403).end("No");
    if (fault === "lacks the file") return response.writeHead(404).end();
    if (method === "HEAD") return response.writeHead(200, { etag, "content-length": content.length }).end();
    const [start = 0, end = content.length - 1] = headers.range?.match(/\d+/g)?.map(Number) ?? [];
    response.writeHead(206, { "content-range": `bytes ${start}-${end}/${content.length}` });
    state.downloads.push([url, start]);
    response.write(content.slice(start, fault ? Math.min(end + 1, 1000) : end + 1));
    return fault === "stalls" ? undefined : response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return state;
}

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "nightjar-local-model-"));
  const script = join(import.meta.dirname, "scripted-llama-server.ts");
  await writeFile(join(folder, "llama-server"), `#!/bin/sh\nexec "${process.execPath}" "${script}" "$@"\n`, {
    mode: 0o755,
  });
  vi.stubEnv("PATH", folder);
  vi.stubEnv("STARTED_FILE", join(folder, "started.json"));
  hub = await startHub();
  lines = [];
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await rm(folder, { recursive: true });
  });
});

async function serve(options: Partial<LocalModelOptions> = {}): Promise<LocalModel> {
  const model = await serveLocalModel({
    cacheDir: join(folder, "cache"),
    hubUrl: hub.url,
    onProgress: (line) => lines.push(line),
    signal: new AbortController().signal,
    ...options,
  });
  onTestFinished(() => model.stop());
  return model;
}

const cached = (): string => join(folder, "cache", DEFAULT_FILE);
const started = async (): Promise<{ pid: number; flags: string[] }> =>
  JSON.parse(await readFile(join(folder, "started.json"), "utf8"));

async function modelFile(content: string): Promise<string> {
  const path = join(folder, "my model.gguf");
  await writeFile(path, content);
  return path;
}

describe("downloading", () => {
  test("fetches the default with progress, and never asks the hub again", async () => {
    await serve();
    expect(await readFile(cached(), "utf8")).toBe(WEIGHTS);
    expect(await readdir(dirname(cached()))).toHaveLength(1);
    expect(lines.slice(-2)).toEqual([
      "Downloading Qwen3-4B-Q4_K_M.gguf: 100% of 1 MB",
      "Loading Qwen3-4B-Q4_K_M",
    ]);
    hub.fault = "forbids";
    expect((await serve()).connection.name).toBe("openai-compatible/Qwen3-4B-Q4_K_M");
  });

  test.each([
    ["Qwen3-0.6B", "/Qwen/Qwen3-0.6B-GGUF/resolve/main/Qwen3-0.6B-Q8_0.gguf"],
    ["owner/repo/q4/file.gguf", "/owner/repo/resolve/main/q4/file.gguf"],
  ])("finds %s", async (choice, url) => {
    await serve({ choice });
    expect(hub.downloads).toEqual([[url, 0]]);
  });

  test.each([
    ["is continued", '"one"', 1000],
    ["is begun again if the hub's file has changed", '"two"', 0],
  ])("half a file is never used, and %s", async (_, etag, startByte) => {
    hub.fault = "breaks off";
    await expect(serve()).rejects.toThrow("broke off after 1000");
    expect(existsSync(cached())).toBe(false);
    Object.assign(hub, { fault: undefined, etag });
    await serve();
    expect(hub.downloads[1]?.[1]).toBe(startByte);
    expect(await readFile(cached(), "utf8")).toBe(WEIGHTS);
  });

  test("a download keeps a second one out, and can be cancelled and continued", async () => {
    hub.fault = "stalls";
    const cancel = new AbortController();
    const first = serve({ signal: cancel.signal });
    await expect.poll(() => lines).not.toEqual([]);
    await expect(serve()).rejects.toThrow("another process is downloading it");
    cancel.abort(new Error("Interrupted"));
    await expect(first).rejects.toThrow(/^Interrupted$/);
    hub.fault = undefined;
    await serve();
    expect(await readFile(cached(), "utf8")).toBe(WEIGHTS);
  });

  test.each([
    [{ fault: "forbids" }, "HTTP 403"],
    [{ fault: "lacks the file" }, "HTTP 404"],
    [{ content: "<html>Sign in to the network</html>" }, "not a whole GGUF file"],
  ])("a hub with %j is explained, and nothing is kept", async (trouble, message) => {
    Object.assign(hub, trouble);
    await expect(serve()).rejects.toThrow(message);
    expect(await readdir(dirname(cached()))).toEqual([]);
  });

  test.each(["qwen9", "./missing.gguf", "owner/repo/../../../up.gguf", "owner/repo", ""])(
    "%j is refused with the choices",
    async (choice) => {
      await expect(serve({ choice })).rejects.toThrow("Choose one of qwen3-0.6b, qwen3-1.7b");
    },
  );

  test("one part of a split model is not fetched alone", async () => {
    await expect(serve({ choice: "owner/repo/big-00001-of-00002.gguf" })).rejects.toThrow("split model");
  });
});

describe("serving", () => {
  test("serves a file on loopback, with a key that is not on the command line, until stopped", async () => {
    const { connection, stop } = await serve({ choice: await modelFile("GGUF") });
    const { pid, flags } = await started();
    expect(ModelName.parse(connection.name)).toBe("openai-compatible/my-model");
    expect(connection).toMatchObject({
      url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/v1$/),
      contextTokens: 8192,
    });
    expect(flags).toContain("--jinja");
    expect(flags.join(" ")).not.toContain(connection.key);
    expect(
      (await fetch(`${connection.url}/models`, { headers: { authorization: `Bearer ${connection.key}` } }))
        .status,
    ).toBe(200);
    await stop();
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
    expect(lines).toEqual(["Loading my-model"]);
  });

  test("a file that is not a GGUF, or a folder, is refused", async () => {
    for (const choice of [await modelFile(""), folder])
      await expect(serve({ choice })).rejects.toThrow("is not a GGUF file");
  });

  test("a server that fails to start is quoted", async () => {
    await expect(serve({ choice: await modelFile("GGUF damaged") })).rejects.toThrow(
      /exit code 1.*file bounds/s,
    );
  });

  test("a missing llama-server is named", async () => {
    await rm(join(folder, "llama-server"));
    await expect(serve({ choice: await modelFile("GGUF") })).rejects.toThrow("llama-server is not on PATH");
  });

  test("cancelling while the model loads leaves no process", async () => {
    const cancel = new AbortController();
    const serving = serve({ choice: await modelFile("GGUF never loads"), signal: cancel.signal });
    await expect.poll(started).toHaveProperty("pid");
    const { pid } = await started();
    cancel.abort(new Error("Interrupted"));
    await expect(serving).rejects.toThrow("Interrupted");
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  });

  test("a server that dies later is reported", async () => {
    await serve({ choice: await modelFile("GGUF") });
    process.kill((await started()).pid, "SIGKILL");
    await expect.poll(() => lines.at(-1)).toContain("llama-server stopped (SIGKILL)");
  });
});
