import type { ModelConnection } from "@nightjar/protocol";
import { parseArguments } from "./calls.ts";
import { createModel } from "./create-model.ts";
import { isOwnServer } from "./describe.ts";
import type { ModelReply, ModelRequest } from "./model.ts";

export type ProbeResult = { ok: true } | { ok: false; message: string };

const TOOL = "ReportReady";
/** Long enough for a local server to load its model. */
const DEADLINE_MINUTES = 3;
/** Room for a reasoning model to think first. */
const MAX_OUTPUT_TOKENS = 4000;

// The call is asked for and not forced: some models refuse `tool_choice`, and Ollama ignores it.
const REQUEST: ModelRequest = {
  system: "You are checking that tool calls work. Answer only by calling the tool.",
  tools: [
    {
      name: TOOL,
      description: "Reports that tool calls work.",
      inputSchema: {
        type: "object",
        properties: { word: { type: "string", description: "The word that the user gave." } },
        required: ["word"],
      },
    },
  ],
  messages: [{ role: "user", text: `Call the ${TOOL} tool with the word "nightjar".` }],
  cacheKey: "probe",
};

function faultOf({ blocks, stopReason }: ModelReply): string | undefined {
  const call = blocks.find((block) => block.type === "toolCall");
  if (stopReason === "outputLimit") return "reached its output limit before it finished the test tool call";
  if (!call) return "answered, but did not make the test tool call";
  if (call.name !== TOOL) return "called a tool that it was not given";
  return "word" in (parseArguments(call.input) ?? {})
    ? undefined
    : "made the test tool call with unusable arguments";
}

export async function probeModel(connection: ModelConnection, signal?: AbortSignal): Promise<ProbeResult> {
  // A provider may refuse the length that tasks will ask for. A team's own server could take too long to reach it.
  const most = isOwnServer(connection) ? MAX_OUTPUT_TOKENS : Number.POSITIVE_INFINITY;
  const maxOutputTokens = Math.min(most, createModel(connection).maxOutputTokens);
  const deadline = AbortSignal.timeout(DEADLINE_MINUTES * 60_000);
  const outcome = await createModel(connection, { maxOutputTokens }).call(REQUEST, {
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  });
  if (!outcome.ok) {
    const tooSlow = `The model did not answer within ${DEADLINE_MINUTES} minutes. If it was still loading, try again.`;
    return { ok: false, message: deadline.aborted ? tooSlow : outcome.message };
  }
  const fault = faultOf(outcome);
  if (!fault) return { ok: true };
  return {
    ok: false,
    message: `The model ${fault}. Nightjar needs a model that is trained to call tools, on a server that has them switched on.`,
  };
}
