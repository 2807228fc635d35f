import type { Model } from "@nightjar/models";
import { expect, test } from "vitest";
import type { Entry } from "../src/state/conversation.ts";
import { buildRequest } from "../src/steps/request.ts";
import type { AgentLog } from "../src/surroundings.ts";

function step(name: string, outcome: string): Entry {
  const calls = [{ call: { name }, result: { outcome, text: name } }];
  return { kind: "step", blocks: [], calls } as unknown as Entry;
}

const TASK: Entry = { kind: "person", seq: 1, text: "Fix it" };
const ENTRIES = [TASK, step("Read", "error"), step("Read", "ok"), step("Edit", "ok"), TASK];

async function textsFor({ contextTokens = 16_384, mode = "default", tools = ["Read", "Edit"] }, count = 5) {
  const state = { frozen: { tools: tools.map((name) => ({ name })) }, briefing: "", options: { mode } };
  const model = { contextTokens } as Model;
  const { messages } = await buildRequest({ state } as AgentLog, model, ENTRIES.slice(0, count));
  return messages.slice(1).flatMap((message) => (message.role === "assistant" ? [] : message.text));
}

test("a small model is pointed on after its task and after a Read, in requests that only grow", async () => {
  const whole = await textsFor({});
  const [readFirst, editNow] = ["Begin by calling Read", "call Edit now"].map((text) =>
    expect.stringContaining(text),
  );
  expect(whole).toEqual(["Fix it", readFirst, "Read", "Read", editNow, "Edit", "Fix it"]);
  expect([await textsFor({}, 1), await textsFor({}, 3)]).toEqual([whole.slice(0, 2), whole.slice(0, 5)]);
});

test.each([{ contextTokens: 16_385 }, { mode: "plan" }, { tools: ["Read"] }])(
  "none is given with %j",
  async (how) => {
    expect(await textsFor(how)).toEqual(["Fix it", "Read", "Read", "Edit", "Fix it"]);
  },
);
