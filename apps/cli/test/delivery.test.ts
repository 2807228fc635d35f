import type { Task } from "@nightjar/protocol";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { startModelServer } from "@nightjar/testing/model-server";
import { expect, onTestFinished, test } from "vitest";
import { bash, stackForTest } from "./support.ts";

const [OLD_TOKEN, NEW_TOKEN] = ["the-token-that-expires", "the-token-that-replaces-it"];

test("a token that expires during a task costs no work: the push waits, and uses the new one", async () => {
  const model = await startModelServer(({ messages }) => {
    if (!messages.some(({ role }) => role === "assistant")) return bash("echo new > new.txt");
    validToken = NEW_TOKEN;
    return { text: "Done." };
  });
  onTestFinished(() => model.close());
  const env = { NIGHTJAR_MODEL: "openai-compatible/scripted", NIGHTJAR_MODEL_URL: model.url };
  const stack = await stackForTest({ env });
  const git = await createRepo({ "README.md": "Hello\n" }, { parent: stack.folder, bare: true });
  const forge = await startGitHttpServer(git);
  onTestFinished(() => forge.close());
  let validToken = OLD_TOKEN;
  forge.intercept = ({ headers }, response) =>
    headers.authorization !== `Basic ${btoa(`x-access-token:${validToken}`)}` &&
    Boolean(response.writeHead(403, { "Content-Type": "text/plain" }).end(`${OLD_TOKEN} has expired`));

  const credential = (token: string) => ({ credential: { type: "token", token } });
  const repoId = (await stack.request("POST", "/repos", { url: forge.url, ...credential(OLD_TOKEN) })).body
    .id;
  const { id, branch } = (await stack.request<Task>("POST", "/tasks", { repoId, prompt: "Add a file" })).body;
  const read = async (path = "") => (await stack.request("GET", `/tasks/${id}${path}`)).body;
  await expect.poll(() => read()).toMatchObject({ status: "waiting", reason: { code: "delivery" } });
  await expect.poll(() => read("/diff")).toContain("+new");

  await stack.request("PATCH", `/repos/${repoId}`, credential(NEW_TOKEN));
  await stack.request("POST", `/tasks/${id}/retry`);
  await expect.poll(() => read()).toMatchObject({ status: "finished" });
  expect(await git.filesAt(branch)).toEqual({ "README.md": "Hello\n", "new.txt": "new\n" });
  expect(
    await git.git("log", "--format=%(trailers:key=Nightjar-Task,valueonly,separator=)", `main..${branch}`),
  ).toBe(id);
  expect(await read("/export")).toContain("[token] has expired");
  expect(await read("/export")).not.toContain(OLD_TOKEN);
});
