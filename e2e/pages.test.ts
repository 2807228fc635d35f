import { createRepo } from "@nightjar/testing/git-fixtures";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { bash, todos, write } from "./support/script.ts";
import { ADMIN, PHONE, Service } from "./support/service.ts";
import { TaskPage } from "./support/task-page.ts";

const THEMES = IS_FULL_RUN ? (["light", "dark"] as const) : (["dark"] as const);
const MOST_TAB_STOPS = 40;
const LONG_WORD = "unbroken".repeat(20);

function hasFocus(target: Locator): Promise<boolean> {
  return target.evaluate((element) => element === document.activeElement);
}

async function tabTo(target: Locator): Promise<void> {
  await target.waitFor();
  for (let stops = 0; !(await hasFocus(target)); stops++) {
    if (stops === MOST_TAB_STOPS) throw new Error(`The Tab key never reaches ${target}`);
    await target.page().keyboard.press("Tab");
  }
}

describe.runIf(hasChromium)("the web app", () => {
  const service = new Service();

  test("a link leads through sign-in to its page, and signing out ends the session", async () => {
    const page = await service.open("/models", { storageState: undefined });
    await page.getByLabel("Email").fill(ADMIN.email);
    await page.getByLabel("Password").fill("not the password");
    await page.keyboard.press("Enter");
    await page.locator("form").getByRole("alert").waitFor();
    await page.getByLabel("Password").fill(ADMIN.password);
    await page.keyboard.press("Enter");
    await page.getByText("anthropic/scripted").waitFor();

    await new TaskPage(page).choose("Account and theme", "Sign out");
    await page.waitForURL("/sign-in");
    expect((await page.request.get("/api/v1/models")).status()).toBe(401);
  });

  test("a page says that it is loading, and then why it failed, with a way on", async () => {
    const page = await service.newPage();
    const problem = { type: "about:blank", title: "Refused", status: 400, detail: "The test refused this." };
    const answer = Promise.withResolvers<void>();
    await page.route("/api/v1/models*", async (route) => {
      await answer.promise;
      await route.fulfill({ status: problem.status, json: problem });
    });
    await page.goto("/models");
    await page.getByRole("heading", { name: "Models" }).waitFor();
    await page.getByRole("status", { name: "Loading" }).waitFor();
    answer.resolve();
    await page.getByText(problem.detail).waitFor();
    await page.unrouteAll();
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByText("anthropic/scripted").waitFor();
  });

  test("the list starts empty, and follows tasks by itself", async () => {
    const page = await service.open("/?status=cancelled");
    await page.getByText("No cancelled tasks").waitFor();

    const { id } = await service.addTask("List me", [{ pingsOnly: true }]);
    await service.api.cancelTask(id);
    await page.getByRole("link", { name: /List me.*Cancelled/ }).click();
    await page.waitForURL(`/tasks/${id}`);
    await page.goto("/tasks/none");
    await page.getByText("No such task").waitFor();
  });

  test("a mistyped base is corrected on the failed task, which can be deleted once it has ended", async () => {
    const { id } = await service.addTask("Base me", [{ text: "Based." }], { baseBranch: "mian" });
    const task = await service.openTask({ id });
    await task.page.getByLabel("Base branch").fill("main");
    await task.button("Start from this branch").click();
    await task.untilTurnsFinished(1);
    await task.details.getByText("Based on main.").waitFor();

    await task.choose("Task actions", "Delete");
    await task.button("Delete").click();
    await task.page.waitForURL("/");
    await expect(service.api.getTask(id)).rejects.toMatchObject({ status: 404 });
  });

  test.runIf(IS_FULL_RUN)(
    "a refused field is marked, and a failed setup is mended from the task",
    async () => {
      const { repo } = await service.addRepo({ setup: "echo broken; exit 3" });
      service.replies.set("Set me up", [{ text: "Set up." }]);
      const task = await service.openTask(
        await service.api.createTask({ repoId: repo.id, prompt: "Set me up" }),
      );
      const { page } = task;
      await task.untilStatus("Failed");
      await task.untilSaid(/^Exit 3$/);
      await task.activity.getByRole("figure").getByText("broken").waitFor();
      await page.getByRole("link", { name: "Edit the repo" }).click();

      await page.getByLabel("Setup command").fill("true");
      await task.button("Save").click();
      await page.getByLabel("Deny rules").fill("Read(.env)\nBash(unclosed");
      await task.button("Save changes").click();
      await page.getByText(/^Line 2: /).waitFor();
      expect(await page.getByLabel("Deny rules").getAttribute("aria-invalid")).toBe("true");
      await page.getByLabel("Deny rules").fill("Read(.env)\n");
      await task.button("Save changes").click();
      await expect
        .poll(() => service.api.getRepo(repo.id))
        .toMatchObject({
          setup: "true",
          settings: { permissions: { deny: ["Read(.env)"] } },
        });

      await page.goBack();
      await task.button("Retry").click();
      await task.untilTurnsFinished(1);
    },
  );

  test("a repo is registered, its proposal edited and confirmed, and a rehearsal reports on it", async () => {
    const files = { Makefile: "test:\n\ttrue\n", ".env": "KEY=1\n" };
    const git = await createRepo(files, { parent: service.stack.folder });
    const page = await service.open("/new-repo");
    const task = new TaskPage(page);
    await page.getByLabel("URL or path").fill(git.path);
    await task.button("Register repo").click();
    await page.getByRole("list", { name: "Found" }).getByText("Makefile").waitFor();
    const check = page.getByRole("textbox", { name: "Check 1" });
    expect(await check.inputValue()).toBe("make test");

    const { host } = new URL(service.model.url);
    await check.fill(`echo "$GREETING" there; git ls-remote http://${host}/a`);
    await page.getByText("Variables", { exact: true }).click();
    await task.button("Add a variable").click();
    await page.keyboard.type("HOME");
    await page.getByLabel("Value of variable 1").fill("hello");
    await task.button("Confirm and rehearse").click();
    await page.getByText("is a variable that the sandbox sets itself").waitFor();
    await page.getByLabel("Name of variable 1").fill("GREETING");
    await task.button("Confirm and rehearse").click();

    await task.region("Checks that already fail").getByText("git ls-remote").waitFor();
    await task.region("Log").getByText("hello there").waitFor();
    await task.region("Hidden files").getByText(".env", { exact: true }).waitFor();
    await task.button(`Allow ${host}`).click();
    await task.region("Hosts to approve").getByText("Allowed").waitFor();
    expect(await pageFaults(page)).toEqual([]);

    // Proposing again replaces what is saved only where that is ticked.
    await page.getByRole("link", { name: "Edit the repo" }).click();
    await page.getByRole("link", { name: /Latest rehearsal.*problem/ }).waitFor();
    expect(await page.getByLabel("Allowed hosts").inputValue()).toBe(host);
    await task.button("Propose from files").click();
    expect(await page.getByRole("checkbox", { name: "Checks" }).isChecked()).toBe(false);
    await page.getByRole("checkbox", { name: "Checks" }).check();
    await task.button("Save what is ticked").click();
    await expect.poll(() => hasFocus(task.button("Propose from files"))).toBe(true);
    expect(await check.inputValue()).toBe("make test");
    await page.getByRole("link", { name: /Latest rehearsal.*Outdated/ }).waitFor();
    await check.fill("true");
    await page.getByText("Save the environment first").waitFor();
    await task.button("Save and rehearse").click();
    await task.region("Report").getByText("This repo is ready for tasks").waitFor();
  });

  test.runIf(IS_FULL_RUN)(
    "the keyboard alone starts a task, approves, opens a dialog and follows up",
    async () => {
      await service.addRepo();
      service.replies.set("By keyboard", [{ calls: [bash("touch typed")] }, { text: "Typed." }]);
      service.replies.set("And again", [{ text: "Typed again." }]);
      const page = await service.open("/");
      const task = new TaskPage(page);
      const { keyboard } = page;

      await tabTo(page.getByRole("link", { name: "New task" }));
      await keyboard.press("Enter");
      await expect.poll(() => hasFocus(page.getByLabel("What should the agent do?"))).toBe(true);
      await keyboard.type("By keyboard");
      await tabTo(page.getByRole("radio", { name: "Accept edits" }));
      await keyboard.press("ArrowRight");
      await tabTo(task.button("Start task"));
      await keyboard.press("Enter");

      await tabTo(task.button("Allow"));
      await keyboard.press("Enter");
      await task.untilTurnsFinished(1);

      const menu = task.button("Rewind or fork at step 2");
      await tabTo(menu);
      await keyboard.press("Enter");
      await expect.poll(() => hasFocus(page.getByRole("menuitem", { name: "Rewind to here" }))).toBe(true);
      await keyboard.press("Enter");
      await expect.poll(() => hasFocus(page.getByLabel("Next message"))).toBe(true);
      await keyboard.press("Escape");
      await expect.poll(() => hasFocus(menu)).toBe(true);

      await tabTo(task.messageBox);
      await keyboard.type("And again");
      await keyboard.press("Control+Enter");
      await task.untilSaid("Typed again.");
    },
  );

  test.for(THEMES)(
    "on a phone in the %s theme, no page scrolls sideways or fails an accessibility check",
    async (colorScheme) => {
      const table = `| ${LONG_WORD} | b |\n|-|-|\n| c | d |\n\n\`\`\`\n${LONG_WORD}\n\`\`\``;
      const { id, repoId } = await service.addTask(
        `${colorScheme} ${LONG_WORD}`,
        [
          { text: table, calls: [todos([LONG_WORD], 0), write(`${LONG_WORD}.txt`, `${LONG_WORD}\n`)] },
          { calls: [bash(`touch ${LONG_WORD}`)] },
        ],
        { mode: "default" },
      );
      const task = await service.openTask({ id }, { ...PHONE, colorScheme });
      const { page } = task;
      async function check(shown: Locator): Promise<void> {
        await shown.waitFor();
        expect.soft(await pageFaults(page), page.url()).toEqual([]);
      }

      await check(task.region("Make this edit?"));
      expect(await page.locator("html").getAttribute("class")).toBe(colorScheme);
      await task.button("Allow").tap();
      await check(task.region("Run this command?"));
      await task.button("Changes and details").tap();
      await check(task.changes.getByRole("insertion"));
      await task.button("Network").tap();
      await check(task.region("Hosts").getByText("has not tried to reach any host"));
      await task.choose("Task actions", "Mode, model and limits");
      await check(page.getByLabel("Step limit"));
      const landmarks = {
        "/": "Waiting for a person",
        "/new-task": "Start task",
        "/repos": service.stack.folder,
        [`/repos/${repoId}`]: "Nightjar can read this repo",
        "/policy": "Server rules",
        "/models": "anthropic/scripted",
      };
      for (const [path, text] of Object.entries(landmarks)) {
        await page.goto(path);
        await check(page.getByText(text).first());
      }
    },
  );
});
