import { createRepo } from "@nightjar/testing/git-fixtures";
import { startModelServer } from "@nightjar/testing/model-server";
import { startStack } from "@nightjar/testing/stack";
import { expect, onTestFinished, test } from "vitest";
import { hasChromium, launchBrowser, openPage } from "./support/browser.ts";
import { startRegistry } from "./support/registry.ts";
import { bash, edit, read, scriptOf, todos, write } from "./support/script.ts";
import { diffIn, TaskPage } from "./support/task-page.ts";

const STORY_TIMEOUT_MS = 300_000;
const MODEL_KEY = "key-of-the-story";
const PROMPT = "The cart's total ignores quantities. Fix it.";
const FOLLOW_UP = "Note the fix in a changelog.";
const PLAN = ["Find the cause", "Fix it and run the tests"];
const WRONG_LINE = "  return format(items.reduce((sum, item) => sum + item.cents, 0));";
const RIGHT_LINE = "  return format(items.reduce((sum, item) => sum + item.cents * item.quantity, 0));";
const CHANGELOG = "- The total counts quantities.\n";
const DEPENDENCY = {
  name: "money-format",
  version: "1.0.0",
  source: 'export const format = (cents) => "$" + (cents / 100).toFixed(2);\n',
};

function shopFiles(registryHost: string): Record<string, string> {
  return {
    ".gitignore": "node_modules\n",
    ".npmrc": `registry=http://${registryHost}/\naudit=false\n`,
    "package.json": JSON.stringify({
      type: "module",
      scripts: { test: "node cart.test.js" },
      dependencies: { [DEPENDENCY.name]: "^1.0.0" },
    }),
    "cart.js": `import { format } from "money-format";\n\nexport function total(items) {\n${WRONG_LINE}\n}\n`,
    "cart.test.js": `import assert from "node:assert";
import { total } from "./cart.js";

const shown = total([{ cents: 250, quantity: 3 }]);
assert.equal(shown, "$7.50");
console.log("The total is", shown);
`,
  };
}

test.runIf(hasChromium)(
  "a task typed in the browser comes back as a branch, and a follow-up moves it",
  async () => {
    const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
    onTestFinished(() => stack.stop());
    onTestFinished(() => browser.close());
    const registry = await startRegistry(DEPENDENCY, stack.folder);
    onTestFinished(() => registry.close());
    const files = shopFiles(registry.host);
    const repo = await createRepo(files, { parent: stack.folder });
    const restOfSummary = Promise.withResolvers<void>();
    const replies = new Map([
      [
        PROMPT,
        [
          { text: "I will read the code first.", calls: [todos(PLAN, 0), read("cart.js")] },
          { calls: [edit("cart.js", WRONG_LINE, RIGHT_LINE)] },
          { calls: [bash("npm test"), todos(PLAN, 2)] },
          {
            text: "The total now counts **quantities**, and the test passes too.",
            hold: restOfSummary.promise,
          },
        ],
      ],
      [FOLLOW_UP, [{ calls: [write("CHANGELOG.md", CHANGELOG)] }, { text: "The changelog has it." }]],
    ]);
    const model = await startModelServer(scriptOf(replies), { key: MODEL_KEY });
    onTestFinished(() => model.close());
    const page = await openPage(browser, { baseURL: stack.url });
    const task = new TaskPage(page);

    // The printed link makes the first admin.
    await page.goto(stack.firstAdminLink ?? "no link was printed");
    await page.getByLabel("Name").fill("Admin");
    await page.getByLabel("Email").fill("admin@example.test");
    await page.getByLabel("Password").fill("a long enough password");
    await task.button("Create account").click();

    // A model is tried before it is saved.
    await page.getByRole("radio", { name: "Azure" }).check();
    await page.locator("[name=url]").fill("https://typed-for-another.test");
    await page.getByRole("radio", { name: "OpenAI-compatible" }).check();
    expect(await page.getByLabel("Server URL").inputValue()).toBe("");
    await page.getByLabel("Model ID").fill("scripted");
    await page.getByLabel("Server URL").fill(model.url);
    await page.getByLabel("API key").fill("a-mistyped-key");
    await task.button("Test and save").click();
    await page.getByRole("alert").getByText("The test call failed").waitFor();
    await page.getByLabel("API key").fill(MODEL_KEY);
    await task.button("Test and save").click();

    await page.getByLabel("URL or path").fill(repo.path);
    await task.button("Register repo").click();
    await page.getByLabel("Setup command").fill("npm install");
    await task.button("Confirm").click();

    await page.getByLabel("What should the agent do?").fill(PROMPT);
    await page.getByRole("radio", { name: "Manual" }).check();
    await task.button("Start task").click();

    // Setup is refused the registry, which comes up as one approval.
    const hostApproval = task.region("Allow network access?");
    await hostApproval.waitFor();
    expect(await hostApproval.getByRole("listitem").allTextContents()).toEqual([`${registry.host}Private`]);
    expect(registry.requestedPaths).toEqual([]);
    await task.untilStatus("Needs you");
    await task.button("Allow").click();

    // Setup runs again, and the agent reads. Its edit waits, shown as the exact diff.
    const editApproval = task.region("Make this edit?");
    await editApproval.waitFor();
    expect(registry.requestedPaths).toContain("/money-format/-/money-format-1.0.0.tgz");
    expect(await task.activity.getByText("Setup", { exact: true }).count()).toBe(2);
    expect(await task.step(1).textContent()).toMatch(/I will read the code first.*Read.*cart\.js/);
    expect(await task.region("To-do list").getByRole("listitem").allTextContents()).toEqual(PLAN);
    const fix = { removed: [WRONG_LINE], added: [RIGHT_LINE] };
    expect(await diffIn(editApproval)).toEqual(fix);
    await task.button("Allow").click();

    const commandApproval = task.region("Run this command?");
    expect(await commandApproval.locator("pre").textContent()).toBe("$npm test");
    await task.button("Allow").click();
    await task.step(3).getByText("The total is $7.50").waitFor();

    // The summary shows while the model is still writing it.
    await task.untilSaid("The total now counts");
    expect(await task.activity.textContent()).not.toContain("passes too");
    expect(await repo.branches()).toEqual(["main"]);
    restOfSummary.resolve();

    await task.untilTurnsFinished(1);
    expect(await task.step(4).textContent()).toBe(
      "SummaryThe total now counts quantities, and the test passes too.",
    );
    await task.region("To-do list").getByText("2 of 2 done").waitFor();
    await expect.poll(() => diffIn(task.changes)).toEqual(fix);

    // The branch holds the fix, and not the lock file that setup wrote.
    const branch = await task.details.getByText(/^nightjar\//).innerText();
    const fixed = { ...files, "cart.js": files["cart.js"]?.replace(WRONG_LINE, RIGHT_LINE) };
    expect(await repo.filesAt(branch)).toEqual(fixed);
    const firstCommit = await repo.git("rev-parse", branch);
    await task.details.getByText(firstCommit.slice(0, 7)).waitFor();

    await task.send(FOLLOW_UP);
    await task.button("Allow").click();
    await task.untilTurnsFinished(2);
    await task.changes.getByText("CHANGELOG.md").waitFor();
    expect(await repo.branches()).toEqual(["main", branch]);
    expect(await repo.git("rev-parse", `${branch}^`)).toBe(firstCommit);
    expect(await repo.filesAt(branch)).toEqual({ ...fixed, "CHANGELOG.md": CHANGELOG });
    expect(await repo.filesAt("main")).toEqual(files);
    expect(await repo.git("status", "--porcelain")).toBe("");

    await page.getByRole("link", { name: "Tasks" }).click();
    await page.getByRole("link", { name: /ignores quantities.*Finished/ }).waitFor();
    expect(model.refusals).toEqual([]);
  },
  STORY_TIMEOUT_MS,
);
