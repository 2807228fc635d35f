import { startModelServer } from "@nightjar/testing/model-server";
import { startCompanyProxy } from "@nightjar/testing/network";
import { expect, onTestFinished, test } from "vitest";
import { stackForTest, submitTask, untilFinished } from "./support.ts";

test("an API and a worker that run apart both reach a model through the company's proxy", async () => {
  const model = await startModelServer(() => ({ text: "Done." }));
  onTestFinished(() => model.close());
  const sites = { "model.test:80": Number(new URL(model.url).port) };
  using proxy = await startCompanyProxy({ sites, login: "build:proxy-word" });
  const env = { NIGHTJAR_UPSTREAM_PROXY: `http://build:proxy-word@127.0.0.1:${proxy.port}` };
  const stack = await stackForTest({ parts: ["api", "worker"], env });

  const saved = { name: "openai-compatible/scripted", url: "http://model.test/v1", contextTokens: 200_000 };
  expect(await stack.request("POST", "/models", saved)).toMatchObject({ status: 201 });
  await untilFinished(stack.request, (await submitTask(stack, "Answer")).id);
  expect(proxy.asked).toEqual(Array(2).fill("POST http://model.test/v1/chat/completions"));
  expect(stack.output()).not.toContain("proxy-word");
});
