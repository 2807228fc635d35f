import { estimateTokens, type Message, type Model, type ModelRequest } from "@nightjar/models";
import { clipMiddle } from "../clip.ts";
import type { AgentState } from "../state/agent-state.ts";
import { compacted, type Entry, isStep, type Note } from "../state/conversation.ts";
import type { AgentLog, Surroundings } from "../surroundings.ts";
import { briefingEvents } from "./briefing.ts";
import { consult, type Interjection } from "./hooks.ts";
import { buildRequest, toMessages } from "./request.ts";
import { failureEvent } from "./retries.ts";
import { explainMisfit } from "./too-long.ts";
import { CHARS_PER_TOKEN, inputBudget } from "./window.ts";

/** Shares of the input budget. */
const COMPACT_AT = 0.85;
const TAIL_SHARE = 0.25;
const SUMMARY_SHARE = 0.15;
const TRANSCRIPT_SHARE = 0.6;
/** After an overflow the real window is smaller than we were told, so the budget is this share of the request. */
const AFTER_OVERFLOW = 0.7;
const MAX_TAIL_TOKENS = 20_000;
const TRANSCRIPT_ITEM_CHARS = 2000;

const SUMMARY_PROMPT = `You summarise a coding agent's work, so that it can go on from your summary alone. Carry over what an earlier summary says. Be brief and exact, name files and commands, and use these headings:
## Done
## Learned
## Failed or refused
## Next`;

function tokensOf(messages: Message[]): number {
  return estimateTokens({ system: "", tools: [], messages });
}

/** The provider's last count plus what has come since, when that is more than our own estimate. */
function requestTokens(request: ModelRequest, { measuredTokens }: AgentState): number {
  const sinceReply = request.messages.slice(
    request.messages.findLastIndex(({ role }) => role === "assistant") + 1,
  );
  return Math.ceil(Math.max(estimateTokens(request), (measuredTokens ?? 0) + tokensOf(sinceReply)));
}

/** The index of the last step to summarise: at least one, and enough that the rest fit the tail. -1 with no steps. */
async function findCut(log: AgentLog, tailTokens: number): Promise<number> {
  const { entries } = log.state.conversation;
  const firstStep = entries.findIndex(isStep);
  let tokens = 0;
  for (let index = entries.length - 1; index > firstStep && firstStep >= 0; index--) {
    const entry = entries.slice(index, index + 1);
    tokens += tokensOf(await toMessages(entry, log));
    if (tokens > tailTokens && entry.some(isStep)) return index;
  }
  // All of it would fit, as when a person asks early. Then only the latest step stays.
  const beforeLatest = entries.slice(0, entries.findLastIndex(isStep)).findLastIndex(isStep);
  return Math.max(beforeLatest, firstStep);
}

function transcriptOf(entry: Entry): string {
  if (!isStep(entry)) return `[${entry.kind}] ${entry.text}`;
  const short = (text: string): string => clipMiddle(text, TRANSCRIPT_ITEM_CHARS);
  const said = entry.blocks.flatMap((block) => (block.type === "text" ? `[agent] ${short(block.text)}` : []));
  const called = entry.calls.map(
    ({ call, result }) =>
      `[${call.name}] ${short(call.input)}\n[${result?.outcome}] ${short(result?.text ?? "")}`,
  );
  return [...said, ...called].join("\n");
}

function summaryRequest(log: AgentLog, entries: readonly Entry[], budget: number): ModelRequest {
  const maxChars = Math.floor(budget * TRANSCRIPT_SHARE * CHARS_PER_TOKEN);
  const transcript = clipMiddle(entries.map(transcriptOf).join("\n\n"), maxChars);
  const text = `<transcript>\n${transcript}\n</transcript>\n\nWrite the summary.`;
  return { system: SUMMARY_PROMPT, tools: [], messages: [{ role: "user", text }], cacheKey: log.taskId };
}

function summaryNote(written: string, { todos }: AgentState, budget: number): string {
  const summary = clipMiddle(written.trim(), Math.floor(budget * SUMMARY_SHARE * CHARS_PER_TOKEN));
  const open = todos.filter(({ status }) => status !== "completed").map(({ content }) => `- ${content}`);
  const list = open.length > 0 ? `\n\nStill open on your to-do list:\n${open.join("\n")}` : "";
  return `Your earlier steps were replaced by this summary, to save room.\n\n${summary}${list}`;
}

/**
 * Checked before every model call. `fits` means that the request can be sent; `logged`, that the log has
 * changed and the next step has to be derived again. A message says why it cannot fit.
 */
export async function compactIfNeeded(
  around: Surroundings,
  model: Model,
  request: ModelRequest,
): Promise<"fits" | "logged" | Interjection | { message: string }> {
  const { log, signal } = around;
  const { state } = log;
  const tokensBefore = requestTokens(request, state);
  const limit = state.overflowed
    ? Math.min(inputBudget(model), tokensBefore * AFTER_OVERFLOW)
    : inputBudget(model);
  if (tokensBefore <= limit * COMPACT_AT && state.compactionRequestedAt === null) return "fits";

  // What follows goes by our estimate, which dense text can beat twice over, so the budget shrinks to match.
  const budget = (limit * estimateTokens(request)) / tokensBefore;
  const entries = [...state.conversation.entries];
  const verbatim = entries.flatMap((entry): Note[] =>
    entry.kind === "person" ? [{ ...entry, hidesImages: true }] : [],
  );
  const fixedTokens = Math.ceil(estimateTokens(await buildRequest(log, verbatim)));
  const fixedRoom = budget * (COMPACT_AT - SUMMARY_SHARE);
  const roomForTail = fixedRoom - fixedTokens;
  const cut = await findCut(log, Math.min(MAX_TAIL_TOKENS, budget * TAIL_SHARE, roomForTail));
  const throughSeq = entries[cut]?.seq;
  if (throughSeq === undefined || roomForTail < 0) {
    if (tokensBefore <= limit) return "fits";
    const sizes = { tokens: tokensBefore, fixedTokens, fixedRoom };
    return { message: explainMisfit(model, { ...sizes, messages: verbatim, wasRefused: state.overflowed }) };
  }

  const answer = state.hooks.answers.get("PreCompact");
  const trigger = state.compactionRequestedAt === null ? "auto" : "manual";
  const interjection = answer ? null : await consult(around, { point: "PreCompact", trigger });
  if (interjection) return interjection;
  if (answer?.decision === "deny" && tokensBefore <= limit) return "fits";

  // An overflow after the first may be the summary's own, which the same transcript would only repeat.
  const overflows =
    state.troubles.get(model.name)?.kinds.filter((kind) => kind === "contextOverflow").length ?? 0;
  const transcriptBudget = budget / 2 ** Math.max(0, overflows - 1);
  const reply = await model.call(summaryRequest(log, entries.slice(0, cut + 1), transcriptBudget), {
    signal,
  });
  if (!reply.ok) {
    await log.append([failureEvent(model, reply, state)]);
    return "logged";
  }
  const written = reply.blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  const summary = summaryNote(written, state, budget);
  const tokensAfter = Math.ceil(
    estimateTokens(await buildRequest(log, compacted(entries, throughSeq, summary))),
  );
  // Each compaction takes at least one step away, so they cannot go on for ever.
  await log.append([
    {
      type: "context.compacted",
      data: { summary, throughSeq, tokensBefore, tokensAfter, model: model.name, usage: reply.usage },
    },
    ...(await briefingEvents(around, model)),
  ]);
  return "logged";
}
