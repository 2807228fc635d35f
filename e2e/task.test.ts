import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import type { Page, WebSocketRoute } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { bash, COMPACTION_SUMMARY, write } from "./support/script.ts";
import { Service } from "./support/service.ts";
import { diffIn, TaskPage } from "./support/task-page.ts";

/** Passes the page's websockets through. After a cut, a new one hangs until the line is mended. */
async function cuttableSockets(page: Page): Promise<{ cut(): Promise<unknown>; mend(): void }> {
  const open: WebSocketRoute[] = [];
  const mended = Promise.withResolvers<void>();
  let line = Promise.resolve();
  await page.routeWebSocket(/./, async (socket) => {
    await line;
    open.push(socket, socket.connectToServer());
  });
  return {
    cut() {
      line = mended.promise;
      return Promise.all(open.splice(0).map((socket) => socket.close()));
    },
    mend: mended.resolve,
  };
}

describe.runIf(hasChromium)("a task's page", () => {
  const service = new Service();
  const lastRequest = (): string => JSON.stringify(service.model.requests.at(-1)?.messages);
  const statusOf = async ({ id }: { id: string }): Promise<string> => (await service.api.getTask(id)).status;
  const paragraphs = (task: TaskPage): Promise<string[]> =>
    task.activity.locator(".markdown").allInnerTexts();

  test("a reload in the middle of a reply loses and doubles nothing, a draft included", async () => {
    const rest = Promise.withResolvers<void>();
    const task = await service.openTask(
      await service.addTask("Reload me", [
        { text: "One.", calls: [bash("echo one")] },
        { text: "First half, other half.", hold: rest.promise },
      ]),
    );
    await task.untilSaid("First half");
    await task.messageBox.fill("Not sent yet");

    await task.page.reload();
    await expect.poll(() => paragraphs(task)).toEqual(["One.", "First half,"]);
    expect(await task.messageBox.inputValue()).toBe("Not sent yet");

    rest.resolve();
    await task.untilTurnsFinished(1);
    expect(await paragraphs(task)).toEqual(["One.", "First half, other half."]);
  });

  test("a dropped connection says so, and what happened meanwhile shows once", async () => {
    const rest = Promise.withResolvers<void>();
    const { id } = await service.addTask("Drop me", [
      { text: "One.", calls: [bash("echo one")] },
      { text: "Two.", calls: [bash("echo two")], hold: rest.promise },
      { text: "Three." },
    ]);
    const task = new TaskPage(await service.newPage());
    const sockets = await cuttableSockets(task.page);
    await task.page.goto(`/tasks/${id}`);
    await task.untilSaid("Two.");

    await sockets.cut();
    await task.page.getByText("Reconnecting").waitFor();
    rest.resolve();
    await expect.poll(() => statusOf({ id })).toBe("finished");
    expect(await paragraphs(task)).toEqual(["One.", "Two."]);

    sockets.mend();
    await task.untilTurnsFinished(1);
    expect(await paragraphs(task)).toEqual(["One.", "Two.", "Three."]);
    expect(await task.activity.getByRole("figure").allInnerTexts()).toEqual(["one", "two"]);
    await task.page.getByText("Reconnecting").waitFor({ state: "hidden" });
  });

  test("a message whose answer was lost is kept, and sending it again does not double it", async () => {
    const task = await service.openTask(await service.addTask("Lose an answer", [{ text: "Ready." }]));
    service.replies.set("Exactly once", [{ text: "Heard." }]);
    await task.untilTurnsFinished(1);
    await task.page.route("**/messages", (route) => route.fetch().then(() => route.abort()));
    await task.send("Exactly once");
    await task.page.getByRole("alert").getByText("The message is still here").waitFor();

    await task.page.unrouteAll();
    await task.button("Send").click();
    await expect.poll(() => task.messageBox.inputValue()).toBe("");
    await task.untilTurnsFinished(2);
    const { items } = await service.api.listEvents(task.id);
    expect(items.flatMap(({ type, data }) => (type === "message.sent" ? data.text : []))).toEqual([
      "Lose an answer",
      "Exactly once",
    ]);
  });

  test("markup from a person, a model, a command or a file stays text, and loads no image", async () => {
    const image = `${service.model.url}/pixel.png`;
    const html = `<img src="${image}"><script>document.title="ran"</script>`;
    const task = await service.openTask(
      await service.addTask(`Show ${html}`, [
        { calls: [write("<b>.html", `${html}\n`), bash("cat ./*.html")] },
        { text: `**Bold** ${html}\n\n![a chart](${image})\n\n[here](javascript:void(0)) [docs](${image})` },
      ]),
      // The page must be safe by itself, without the policy that backs it up.
      { bypassCSP: true },
    );
    await task.untilTurnsFinished(1);
    await expect.poll(() => diffIn(task.changes)).toEqual({ removed: [], added: [html] });
    await task.changes.getByText("<b>.html").waitFor();
    const line = task.changes.getByRole("insertion");
    expect(await line.evaluate((element) => getComputedStyle(element).fontVariantLigatures)).toBe("none");

    const summary = task.step(2);
    expect(await summary.getByRole("paragraph").allInnerTexts()).toEqual([
      `Bold ${html}`,
      `[image: a chart, ${image}]`,
      "here docs",
    ]);
    expect(await summary.getByRole("strong").innerText()).toBe("Bold");
    expect(await summary.getByRole("link").allInnerTexts()).toEqual(["docs"]);
    expect(await task.step(1).getByRole("figure").innerText()).toBe(html);
    expect(await task.activity.getByRole("article").first().innerText()).toContain(html);
    expect(await task.page.locator("main").locator("img, script, b").count()).toBe(0);
  });

  test("an approval shows a command's hidden characters, and a refusal's note reaches the model", async () => {
    const task = await service.openTask(
      await service.addTask("Hide something", [{ calls: [bash("touch a\u200bb")] }, { text: "I did not." }], {
        mode: "default",
      }),
    );
    const approval = task.region("Run this command?");
    expect(await approval.locator("pre").textContent()).toBe("$touch aU+200Bb");
    await expect.poll(() => task.page.title()).toBe("Needs you: Hide something · Nightjar");
    await approval.getByLabel("Note for the agent").fill("Use a plain name");
    await approval.getByLabel("Note for the agent").press("Enter");
    await task.button("Refuse").click();
    await task.untilTurnsFinished(1);
    await task.untilSaid("Admin refused this call");
    await task.changes.getByText("No files have changed.").waitFor();
    await task.details.getByText("Nothing to push.").waitFor();
    expect(lastRequest()).toContain("Use a plain name");
  });

  test("the agent's question needs an answer, which reaches the model", async () => {
    const options = ["Euros", "Pounds"].map((label) => ({ label, description: `Prices in ${label}` }));
    const questions = [{ question: "Which currency?", header: "Currency", options, multiSelect: false }];
    const task = await service.openTask(
      await service.addTask("Ask me", [
        { calls: [{ name: "AskUserQuestion", input: { questions } }] },
        { text: "Noted." },
      ]),
    );
    await task.button("Answer").click();
    await task.page.getByRole("alert").getByText("Choose or write an answer").waitFor();
    await task.page.getByRole("radio", { name: "Pounds" }).check();
    await task.button("Answer").click();
    await task.untilTurnsFinished(1);
    await task.untilSaid("Admin answered: Pounds");
    expect(service.model.requests.at(-1)?.messages.at(-1)?.text).toContain("Pounds");
  });

  test("a command's output shows live, and cancelling keeps the work without pushing it", async () => {
    const added = await service.addTask("Cancel me", [
      { calls: [write("kept.txt", "kept\n"), bash("echo started; sleep 600")] },
    ]);
    const task = await service.openTask(added);
    await task.page.getByRole("figure", { name: "Live output" }).getByText("started").waitFor();
    await task.button("Cancel").click();
    await task.untilStatus("Cancelled");
    await task.step(1).getByText("Cancelled", { exact: true }).waitFor();
    await expect.poll(() => diffIn(task.changes)).toEqual({ removed: [], added: ["kept"] });
    expect(await added.git.branches()).toEqual(["main"]);
  });

  test("a task that hits a limit says so, and goes on when it is raised", async () => {
    const usage = { inputTokens: 0, outputTokens: 50_000 };
    const task = await service.openTask(
      await service.addTask(
        "Limit me",
        [
          { calls: [bash("echo one")], usage },
          { text: "Done.", usage },
        ],
        { limits: { maxSteps: 1 } },
      ),
    );
    await task.untilSaid("The task reached a limit");
    await task.untilStatus("Needs you");
    await task.details.getByText("$0.50").waitFor();
    await task.page.getByLabel("New step limit").fill("7");
    await task.button("Raise the limit and go on").click();
    await task.untilTurnsFinished(1);
    await task.untilSaid("Admin changed the step limit to 7.");
    await task.details.getByText("$1.00").waitFor();
  });

  test("a compaction asked for by hand happens before the next model call", async () => {
    const task = await service.openTask(
      await service.addTask("Compact me", [{ calls: [bash("seq 1000 4000")] }, { text: "Counted." }]),
    );
    service.replies.set("After the summary", [{ text: "Still here." }]);
    await task.untilTurnsFinished(1);
    expect(lastRequest()).toContain("3999");
    await task.choose("Task actions", "Compact the context");
    await task.untilSaid("asked to compact");
    await task.send("After the summary");
    await task.untilSaid("Still here.");
    await task.activity.getByText(/Compacted the context from/).click();
    await task.untilSaid(COMPACTION_SUMMARY);
    expect(lastRequest()).toContain(COMPACTION_SUMMARY);
    expect(lastRequest()).not.toContain("3999");
  });

  test.runIf(IS_FULL_RUN)(
    "each step shows its diff, and a rewind names the push that it cannot take back",
    async () => {
      const { id, git, branch } = await service.addTask("Rewind me", [
        { calls: [bash("echo one > one.txt")] },
        { text: "Dropped words.", calls: [bash("echo two > two.txt")] },
        { text: "Both are there." },
      ]);
      service.replies.set("Three instead", [
        { calls: [write("three.txt", "three\n")] },
        { text: "Swapped." },
      ]);
      const task = await service.openTask({ id });
      await task.untilTurnsFinished(1);
      const pushed = await git.git("rev-parse", branch);
      await task.step(2).getByText("This step changed 1 file").click();
      await expect.poll(() => diffIn(task.step(2))).toEqual({ removed: [], added: ["two"] });

      await task.choose("Rewind or fork at step 1", "Rewind to here");
      const dialog = task.page.getByRole("dialog", { name: "Rewind to step 1" });
      expect(await dialog.getByRole("listitem").first().innerText()).toContain(branch);
      await dialog.getByLabel("Next message").fill("Three instead");
      await task.button("Rewind").click();
      await task.untilSaid("Swapped.");
      await task.untilTurnsFinished(1);

      expect(lastRequest()).not.toContain("Dropped words.");
      expect(await paragraphs(task)).toEqual(["Swapped."]);
      await expect.poll(() => diffIn(task.changes)).toEqual({ removed: [], added: ["one", "three"] });
      expect(Object.keys(await git.filesAt(branch))).toEqual(["README.md", "one.txt", "three.txt"]);
      expect(await git.git("rev-parse", `${branch}^`)).toBe(pushed);
      await task.activity.getByText("2 rewound steps").click();
      await task.untilSaid("Dropped words.");
    },
  );

  test.runIf(IS_FULL_RUN)(
    "a fork opens as a new task with a branch of its own, and leaves its source alone",
    async () => {
      const { id, git, branch } = await service.addTask("Fork me", [
        { calls: [write("one.txt", "one\n")] },
        { calls: [write("two.txt", "two\n")] },
        { text: "Both are there." },
      ]);
      service.replies.set("Stop at one", [{ text: "Only one." }]);
      const task = await service.openTask({ id });
      await task.untilTurnsFinished(1);
      await task.choose("Rewind or fork at step 1", "Fork from here");
      await task.page.getByLabel("Next message").fill("Stop at one");
      await task.button("Fork").click();
      await task.untilSaid("Only one.");
      await task.untilTurnsFinished(1);

      const fork = await service.api.getTask(task.id);
      expect(Object.keys(await git.filesAt(fork.branch))).toEqual(["README.md", "one.txt"]);
      expect(Object.keys(await git.filesAt(branch))).toEqual(["README.md", "one.txt", "two.txt"]);
      await task.page.getByRole("link", { name: "another task" }).click();
      await task.untilSaid("Both are there.");
      expect(task.id).toBe(id);
    },
  );
});
