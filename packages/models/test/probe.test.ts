import type { ModelConnection } from "@nightjar/protocol";
import type { ScriptedReply } from "@nightjar/testing/model-server";
import { describe, expect, test } from "vitest";
import { probeModel } from "../src/index.ts";
import { DIRECT_PROVIDERS, KEY, startRig } from "./support.ts";

async function explanation(connection: ModelConnection, signal?: AbortSignal): Promise<string> {
  const result = await probeModel(connection, signal);
  return result.ok ? "It passed" : result.message;
}

const FAULTS: [string, ScriptedReply][] = [
  [
    'no model "test-model"',
    { status: 404, body: { error: { type: "not_found_error", message: "model: test-model" } } },
  ],
  [
    'no model "test-model"',
    { status: 404, body: { error: { message: "The model `test-model` does not exist." } } },
  ],
  [
    "does not support tool calls",
    { status: 400, body: { error: { message: "test-model does not support tools" } } },
  ],
  [
    "did not answer with a model's stream",
    { status: 200, headers: { "content-type": "text/html" }, body: "<html>" },
  ],
  ["did not make the test tool call", { text: "Nightjar!" }],
  ["printed a tool call as text", { text: '{"name": "ReportReady", "arguments": {"word": "nightjar"}}' }],
  ["a tool that it was not given", { calls: [{ name: "Other", input: {} }] }],
  ["unusable arguments", { calls: [{ name: "ReportReady", input: "{word" }] }],
];

describe.each(DIRECT_PROVIDERS)("%s", (provider) => {
  test("a model that makes the call passes, and the scripted server keeps no record of it", async () => {
    const { connection, server } = await startRig(provider, [{ status: 500 }], { key: KEY });
    expect(await probeModel({ ...connection, url: `${server.url}/` })).toEqual({ ok: true });
    expect(server.requests).toEqual([]);
  });

  test.each(FAULTS)("explains: %s", async (expected, scripted) => {
    const { connection } = await startRig(provider, [scripted], { answerProbe: false });
    expect(await explanation(connection)).toContain(expected);
  });

  test("explains a wrong key without repeating it, and a missing one", async () => {
    const { connection } = await startRig(provider, [], { key: "another-key" });
    expect(await explanation(connection)).toMatch(/refused the key.*provided: \[key\]/);
    expect(await explanation({ ...connection, key: null })).toContain("needs a key");
  });

  test("suggests the right URL for one that stops short of /v1 or goes past it", async () => {
    const { connection, server } = await startRig(provider, []);
    for (const url of [new URL(server.url).origin, `${server.url}/chat/completions`]) {
      expect(await explanation({ ...connection, url })).toContain(`should end in /v1, as in ${server.url}.`);
    }
  });

  test("explains https to a plain server, a cancel, and a server that has stopped", async () => {
    const { connection, server } = await startRig(provider, []);
    expect(await explanation({ ...connection, url: server.url.replace("http", "https") })).toContain(
      "No secure connection",
    );
    expect(await explanation(connection, AbortSignal.abort())).toContain("cancelled");
    await server.close();
    expect(await explanation(connection)).toContain(`Nothing answers at ${server.url}`);
  });
});
