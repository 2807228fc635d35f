import { connect } from "node:net";
import type { ModelConnection, ModelFailureKind } from "@nightjar/protocol";
import type { ModelServerOptions, ScriptedReply } from "@nightjar/testing/model-server";
import { googleError } from "@nightjar/testing/model-server/gemini";
import { createServiceAccount } from "@nightjar/testing/model-server/google-auth";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Message } from "../src/index.ts";
import { toPrompt } from "../src/prompt.ts";
import { after, KEY, type Rig, rawStream, startRig } from "./support.ts";

const DECOY = "decoy";
const DECOY_VALUES = [
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_BEARER_TOKEN_BEDROCK",
  "AWS_REGION",
  "AWS_PROFILE",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "GOOGLE_CLIENT_EMAIL",
  "GOOGLE_PRIVATE_KEY",
  "GOOGLE_VERTEX_API_KEY",
  "GOOGLE_VERTEX_PROJECT",
  "GOOGLE_VERTEX_LOCATION",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "AZURE_API_KEY",
  "AZURE_RESOURCE_NAME",
];
const DECOY_URLS = [
  "AWS_ENDPOINT_URL",
  "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
  "AWS_EC2_METADATA_SERVICE_ENDPOINT",
  "GCE_METADATA_HOST",
];

const account = createServiceAccount();
const ACCESS_KEY = {
  region: "eu-west-1",
  accessKeyId: "MADEUPACCESSKEYID",
  secretAccessKey: "made/up+secret",
};
const SESSION = { ...ACCESS_KEY, sessionToken: "made-up/session+token=" };
const VERTEX = { project: "shop", location: "global", serviceAccountKey: JSON.stringify(account.keyFile) };
const TOKEN_URL = "oauth2.googleapis.com/token";

const CLOUDS = {
  "Claude on Bedrock": { name: "bedrock/eu.anthropic.claude-opus-4-6-v1:0", ...ACCESS_KEY },
  "Bedrock's Converse": { name: "bedrock/amazon.nova-pro-v1:0", ...ACCESS_KEY },
  "Claude on Vertex": { name: "vertex/claude-opus-4-6@default", ...VERTEX, location: "us-east5" },
  "Gemini on Vertex": { name: "vertex/gemini-3-pro-preview", ...VERTEX },
  Gemini: { name: "google/gemini-3-pro-preview", key: KEY },
  Azure: { name: "azure/gpt-5.4", key: KEY, url: "https://shop.openai.azure.com/" },
} satisfies Record<string, Partial<ModelConnection>>;
type Cloud = keyof typeof CLOUDS;

const ADDRESSES: Record<Cloud, string> = {
  "Claude on Bedrock":
    "bedrock-runtime.eu-west-1.amazonaws.com/model/eu.anthropic.claude-opus-4-6-v1%3A0/invoke-with-response-stream",
  "Bedrock's Converse":
    "bedrock-runtime.eu-west-1.amazonaws.com/model/amazon.nova-pro-v1%3A0/converse-stream",
  "Claude on Vertex":
    "us-east5-aiplatform.googleapis.com/v1/projects/shop/locations/us-east5/publishers/anthropic/models/claude-opus-4-6@default:streamRawPredict",
  "Gemini on Vertex":
    "aiplatform.googleapis.com/v1beta1/projects/shop/locations/global/publishers/google/models/gemini-3-pro-preview:streamGenerateContent?alt=sse",
  Gemini:
    "generativelanguage.googleapis.com/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse",
  Azure: "shop.openai.azure.com/openai/v1/responses",
};

/** The mock stands where a company's proxy would: whatever the URL, every connection goes to it and no further. */
async function startCloud(
  cloud: Cloud,
  script: ScriptedReply[],
  changes: Partial<ModelConnection> = {},
  options: ModelServerOptions = {},
): Promise<Rig> {
  const rig = await startRig("anthropic", script, {
    key: KEY,
    accessKey: ACCESS_KEY,
    serviceAccount: account,
    ...options,
    connection: { url: null, key: null, ...CLOUDS[cloud], ...changes },
  });
  const usual = getGlobalDispatcher();
  const toMock = new Agent({
    connect(_, done): void {
      const socket = connect(Number(new URL(rig.server.url).port), "127.0.0.1", () => done(null, socket));
    },
  });
  setGlobalDispatcher(toMock);
  vi.stubGlobal("fetch", () => Promise.reject(new Error("An SDK went round the configured fetch.")));
  for (const name of DECOY_VALUES) vi.stubEnv(name, DECOY);
  for (const name of DECOY_URLS) vi.stubEnv(name, `${rig.server.url}/${DECOY}`);
  onTestFinished(async () => {
    vi.unstubAllEnvs().unstubAllGlobals();
    setGlobalDispatcher(usual);
    await toMock.destroy();
  });
  return rig;
}

describe.each(Object.keys(CLOUDS) as Cloud[])("%s", (cloud) => {
  test("signed calls go round, on the saved credentials and address alone", async () => {
    const calls = ["é.ts", "b.ts"].map((path) => ({ name: "Read", input: { path } }));
    const rig = await startCloud(cloud, [
      { reasoning: "Look first.", text: "Reading.", calls },
      { text: "Done" },
    ]);
    const first = await rig.reply();
    expect(first.stopReason).toBe("toolCalls");
    expect(first.blocks.map(({ type }) => type)).toEqual(["reasoning", "text", "toolCall", "toolCall"]);
    expect(await rig.reply(after(rig, first))).toMatchObject({
      stopReason: "end",
      blocks: [{ text: "Done" }],
    });

    const { system, tools, messages, model } = rig.server.requests[1] ?? {};
    expect({ system, tools, messages }).toMatchObject({
      system: "Be careful.",
      tools: ["Read", "Write"],
      messages: [
        { role: "user" },
        { text: "Reading.", calls },
        ...calls.map(() => ({ role: "tool", text: "ok" })),
      ],
    });
    const signed = cloud.includes("Gemini") ? "Read" : "Look first.";
    expect(rig.sent()).toContain(Buffer.from(`${model}:${signed}`).toString("base64"));
    const exchanges = cloud.includes("Vertex") ? [TOKEN_URL] : [];
    expect(rig.server.visits).toEqual([...exchanges, ADDRESSES[cloud], ADDRESSES[cloud]]);
    expect(JSON.stringify(rig.server.requests)).not.toContain(DECOY);
  });

  test("cached tokens count once, thoughts count as output, and the price is unknown", async () => {
    const usage = { inputTokens: 100, cacheReadTokens: 400, cacheWriteTokens: 0, outputTokens: 20 };
    const rig = await startCloud(cloud, [{ reasoning: "Hm.", text: "Done", usage }]);
    expect((await rig.reply()).usage).toEqual({ ...usage, usd: null, estimated: false });
  });

  test.each<[string, ScriptedReply]>([
    ["ends early", { cut: true }],
    ["is dropped", { cut: "reset" }],
    ["reports an overload", { errorEvent: true }],
    ["never starts", { status: 503 }],
  ])("a stream that %s is an outage", async (_, fault) => {
    const rig = await startCloud(cloud, [{ calls: [{ name: "Write", input: { path: "a" } }], ...fault }]);
    expect((await rig.failure()).kind).toBe("unavailable");
    expect(rig.server.requests).toHaveLength(1);
  });

  test("an overflow is recognised", async () => {
    const rig = await startCloud(cloud, [], {}, { contextTokens: 5 });
    expect((await rig.failure()).kind).toBe("contextOverflow");
  });

  test("credentials that are not known are refused, and not quoted", async () => {
    const rig = await startCloud(
      cloud,
      [],
      {},
      { key: "other", accessKey: undefined, serviceAccount: undefined },
    );
    expect(await rig.failure()).toMatchObject({ kind: "auth", message: expect.not.stringContaining(KEY) });
  });

  test("no field that is left out comes from the environment", async () => {
    for (const field of Object.keys(CLOUDS[cloud]).filter((name) => name !== "name")) {
      const rig = await startCloud(cloud, [{ text: "Done" }], { [field]: null });
      expect((await rig.failure()).message).toContain(`${field} is needed`);
      expect(rig.server.visits).toEqual([]);
    }
  });
});

test.each<Cloud>(["Claude on Bedrock", "Claude on Vertex"])(
  "%s gets cache marks and thinking",
  async (cloud) => {
    const usage = { inputTokens: 5, cacheWriteTokens: 900 };
    const rig = await startCloud(cloud, [{ calls: [{ name: "Read", input: {} }], usage }]);
    expect((await rig.reply(after(rig, await rig.reply()))).usage).toMatchObject(usage);
    expect(rig.sent().match(/"cache_control"/g)).toHaveLength(3);
    expect(rig.server.requests[1]?.body).toMatchObject({
      thinking: { type: "adaptive" },
      max_tokens: 16_000,
    });
  },
);

test.each<[Cloud, object]>([
  ["Gemini", { generationConfig: { thinkingConfig: { includeThoughts: true } } }],
  ["Gemini on Vertex", { generationConfig: { thinkingConfig: { includeThoughts: true } } }],
  ["Azure", { store: false, prompt_cache_key: "task-1", include: ["reasoning.encrypted_content"] }],
])("%s is asked for its reasoning", async (cloud, body) => {
  const rig = await startCloud(cloud, [{ text: "Done" }]);
  await rig.reply();
  expect(rig.server.requests[0]?.body).toMatchObject(body);
});

describe.each<Cloud>(["Claude on Bedrock", "Bedrock's Converse"])("%s", (cloud) => {
  test("takes an API key", async () => {
    const rig = await startCloud(cloud, [{ text: "Done" }], {
      key: KEY,
      accessKeyId: null,
      secretAccessKey: null,
    });
    await rig.reply();
    expect(rig.server.requests[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
  });

  test("signs with a session token, which a refusal does not repeat", async () => {
    const rig = await startCloud(cloud, [{ text: "Done" }], SESSION, { accessKey: SESSION });
    await rig.reply();
    rig.connection.secretAccessKey = "mistyped";
    const { kind, message } = await rig.failure();
    expect([kind, message]).toEqual(["auth", expect.stringContaining("signature we calculated")]);
    expect(message).not.toContain(SESSION.sessionToken);
  });

  test.each<[ModelFailureKind, ScriptedReply]>([
    ["rateLimit", { status: 429, body: { message: "Too many tokens, please wait before trying again." } }],
    [
      "quota",
      { status: 429, body: { message: "Too many tokens per day, please wait before trying again." } },
    ],
    ["quota", { status: 400, headers: { "x-amzn-errortype": "ServiceQuotaExceededException" } }],
    ["unavailable", { status: 424 }],
    [
      "unusableReply",
      { status: 424, body: { message: "Model produced invalid sequence as part of ToolUse." } },
    ],
    [
      "contextOverflow",
      {
        status: 400,
        body: { message: "Input Tokens Exceeded: Number of input tokens exceeds maximum length." },
      },
    ],
    ["rateLimit", { text: "So", errorEvent: { type: "throttlingException", message: "Too many requests" } }],
    ["unavailable", { text: "So", errorEvent: { type: "modelStreamErrorException", message: "Failed" } }],
    ["invalidRequest", { text: "So", errorEvent: { type: "validationException", message: "Malformed" } }],
  ])("%s: %j", async (kind, reply) => {
    expect((await (await startCloud(cloud, [reply])).failure()).kind).toBe(kind);
  });
});

describe("Vertex's tokens", () => {
  test("a key file cannot choose where its token comes from", async () => {
    const rig = await startCloud("Gemini on Vertex", [{ text: "Done" }]);
    const url = `${rig.server.url}/${DECOY}`;
    rig.connection.serviceAccountKey = JSON.stringify({
      ...account.keyFile,
      token_uri: url,
      credential_source: { url },
    });
    await rig.reply();
    expect(rig.server.visits).toEqual([TOKEN_URL, ADDRESSES["Gemini on Vertex"]]);
  });

  test("a damaged private key is named as the cause", async () => {
    const damaged = { ...account.keyFile, private_key: account.keyFile.private_key?.slice(0, 200) };
    const rig = await startCloud("Gemini on Vertex", [], { serviceAccountKey: JSON.stringify(damaged) });
    expect(await rig.failure()).toMatchObject({
      kind: "auth",
      message: expect.stringContaining("cannot be read"),
    });
  });

  test("one is renewed when it is refused, and before it expires", async () => {
    const rig = await startCloud("Gemini on Vertex", [{ status: 401 }, { text: "Done" }]);
    await rig.reply();
    vi.setSystemTime(Date.now() + 56 * 60_000);
    onTestFinished(() => void vi.useRealTimers());
    await rig.reply();
    expect(rig.server.visits.filter((visit) => visit === TOKEN_URL)).toHaveLength(3);
  });
});

const exhausted = (message: string, ...details: object[]): ScriptedReply =>
  googleError(429, "RESOURCE_EXHAUSTED", message, ...details);
const overQuota = (period: string): ScriptedReply =>
  exhausted("You exceeded your current quota. Please retry in 58.5s.", {
    violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel` }],
  });
const azureError = (status: number, code: string, message: string): ScriptedReply => ({
  status,
  body: { error: { code, message } },
});
const NO_MODEL = { kind: "invalidRequest", message: expect.stringContaining("has no model") };

test.each<[Cloud, string, ScriptedReply, object]>([
  ["Gemini", "a minute's limit", overQuota("Minute"), { kind: "rateLimit", retryAfterMs: 58_500 }],
  ["Gemini", "a day's limit", overQuota("Day"), { kind: "quota" }],
  ["Gemini", "no credit", exhausted("Your prepayment credits are depleted."), { kind: "quota" }],
  [
    "Gemini",
    "no such model",
    googleError(404, "NOT_FOUND", "models/x is not found for API version v1beta"),
    NO_MODEL,
  ],
  [
    "Gemini on Vertex",
    "a wait in the details",
    exhausted("Resource exhausted.", { retryDelay: "7s" }),
    { kind: "rateLimit", retryAfterMs: 7000 },
  ],
  [
    "Gemini on Vertex",
    "no billing",
    googleError(403, "PERMISSION_DENIED", "Enable billing.", { reason: "BILLING_DISABLED" }),
    { kind: "quota" },
  ],
  [
    "Claude on Vertex",
    "Google's own 429",
    exhausted("Resource exhausted. Please try again later."),
    { kind: "rateLimit", retryAfterMs: null },
  ],
  [
    "Claude on Bedrock",
    "no such model",
    { status: 400, body: { message: "The provided model identifier is invalid." } },
    NO_MODEL,
  ],
  [
    "Azure",
    "a rate limit",
    azureError(429, "429", "Requests have exceeded token rate limit. Please retry after 7 seconds."),
    { kind: "rateLimit", retryAfterMs: 7000 },
  ],
  [
    "Azure",
    "a rate limit in the stream",
    { text: "So", errorEvent: { type: "too_many_requests", message: "Too Many Requests" } },
    { kind: "rateLimit" },
  ],
  [
    "Azure",
    "no quota",
    azureError(429, "insufficient_quota", "You exceeded your current quota."),
    { kind: "quota" },
  ],
  [
    "Azure",
    "no such deployment",
    azureError(404, "DeploymentNotFound", "The API deployment for this resource does not exist."),
    NO_MODEL,
  ],
])("%s: %s", async (cloud, _, reply, failure) => {
  expect(await (await startCloud(cloud, [reply])).failure()).toMatchObject(failure);
});

test.each([
  ["MALFORMED_FUNCTION_CALL", "unusableReply"],
  ["UNEXPECTED_TOOL_CALL", "unusableReply"],
  ["MISSING_THOUGHT_SIGNATURE", "reasoningRejected"],
])("a reply that Gemini ends with %s is neither an answer nor an outage", async (finishReason, kind) => {
  const content = { role: "model", parts: [{ text: "Now I will edit it." }] };
  const rig = await startCloud("Gemini", [rawStream([{ candidates: [{ content, finishReason }] }])]);
  expect((await rig.failure()).kind).toBe(kind);
});

test("Converse gets words that follow a result in a turn of their own", () => {
  const messages: Message[] = [
    { role: "assistant", model: "m", blocks: [{ type: "toolCall", callId: "a", name: "Read", input: "{}" }] },
    { role: "tool", callId: "a", name: "Read", text: "", isError: false },
    { role: "user", text: "Stop" },
  ];
  const rolesFor = (model: string) =>
    toPrompt({ system: "", tools: [], cacheKey: "", messages }, model).map(({ role }) => role);
  expect(rolesFor("bedrock/meta.llama")).toEqual(["assistant", "tool", "assistant", "user"]);
  expect(rolesFor("bedrock/anthropic.claude-a")).toEqual(["assistant", "tool", "user"]);
});
