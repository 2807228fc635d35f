import { expect, test } from "vitest";
import { ADMIN, bash, DONE, startRig } from "./harness.ts";

test("a running task stops calling a model that its team has lost, and goes on with another", async () => {
  const rig = await startRig({
    script: ({ body, messages }) =>
      JSON.stringify(body).includes('"model":"other"') ? DONE : bash(`sleep 0.2 # ${messages.length}`),
  });
  const { models, commands } = rig.store;
  const [own] = await models.list();
  const other = await models.create({
    name: "openai-compatible/other",
    url: rig.model.url,
    isFallback: true,
  });
  const task = await rig.submit();
  await expect.poll(() => rig.model.requests.length).toBeGreaterThan(0);
  await models.update(own?.id ?? "", { teamIds: [] });
  expect((await task.settles("failed", "model")).reason?.message).toContain("this team may no longer use it");
  await commands.update(task.id, { model: other.name }, ADMIN);
  await commands.retry(task.id, ADMIN);
  await task.settles("finished");
});
