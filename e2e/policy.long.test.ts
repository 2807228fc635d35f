import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { queryOnce } from "@nightjar/postgres";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import type { Locator, Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { bash, CLASSIFIER_REASON, write } from "./support/script.ts";
import { PHONE, Service } from "./support/service.ts";
import { TaskPage } from "./support/task-page.ts";

/** It is only named, and never dialled. */
const REGISTRY = "127.0.0.1:4873";
const SECRET = "a-value-to-keep-quiet";
const MARKUP = "<img src=x onerror=alert(1)>";

function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

/** Resolves with the tester's answer. */
async function tryOut(page: Page, subject: string): Promise<string> {
  const tester = region(page, "Test the policy");
  await tester.getByRole("textbox").fill(subject);
  await tester.getByRole("textbox").press("Enter");
  return tester.locator("[role=status], [role=alert]").innerText();
}

describe.runIf(hasChromium)("the policy in the web app", () => {
  const service = new Service({ npm_config_registry: `http://${REGISTRY}/` });

  test("an admin edits, tests and restores the server's rules", async () => {
    const page = await service.open("/policy");
    const deny = page.getByLabel("Deny rules");
    const json = page.getByLabel("Other settings, as JSON");
    await deny.fill("Bash(make deploy *)\n\nBash(unclosed");
    await json.fill('{ "permissions": {\n"timeout": { "bash": 300 } } }');
    await press(page, "Save changes");
    await page.getByText("Line 2: permissions.timeout is not a setting").waitFor();
    await json.fill('{ "permissions": { "timeouts": { "bash": 300 } } }');
    await press(page, "Save changes");
    await page.getByText(/^Line 3: /).waitFor();
    await expect.poll(() => page.evaluate(() => String(getSelection()))).toBe("Bash(unclosed");

    // What is typed and what a click saves meanwhile both last.
    await deny.fill("Bash(make deploy *)");
    await page.getByLabel("Allowed hosts").fill("docs.example.test");
    const registry = region(page, "Package registries").getByRole("listitem").filter({ hasText: REGISTRY });
    await registry.getByText("Private").waitFor();
    await press(registry, `Allow ${REGISTRY}`);
    await registry.getByText("Allowed").waitFor();
    await page.getByLabel("Bypass permissions").check();
    await page.getByLabel("Classifier model").selectOption("anthropic/scripted");
    await press(page, "Save changes");
    await page.getByText("Saved", { exact: true }).waitFor();
    expect(await service.api.getPolicy()).toMatchObject({
      allowBypass: true,
      classifierModel: "anthropic/scripted",
      settings: {
        permissions: { deny: ["Bash(make deploy *)"], timeouts: { bash: 300 } },
        sandbox: { network: { allowedDomains: ["docs.example.test", REGISTRY] } },
      },
    });

    await page.getByLabel("Mode", { exact: true }).selectOption("Bypass permissions");
    expect(await tryOut(page, "ls && make deploy")).toMatch(/^Refused.*Server rule Bash\(make deploy \*\)/s);
    await page.getByLabel("Mode", { exact: true }).selectOption("Manual");
    expect(await tryOut(page, "make lint")).toMatch(/^A person is asked.*would save Bash\(make lint/s);

    await press(page, "Restore defaults");
    await press(page, "Restore");
    await expect.poll(() => deny.inputValue()).toContain("Bash(git reset --hard");
    const { settings, defaults } = await service.api.updatePolicy({ allowBypass: false });
    expect(settings).toEqual(defaults);
  });

  test("a secret is added, replaced and deleted, and its value is kept nowhere in the page", async () => {
    const { repo } = await service.addRepo();
    const page = await service.open(`/repos/${repo.id}`, PHONE);
    const row = region(page, "Secrets").getByRole("listitem");
    await press(page, "Add secret");
    await page.getByRole("dialog").getByLabel("Name").fill("API_TOKEN");
    await page.getByLabel("Value").fill("short");
    await press(page, "Save secret");
    await page.getByText("8 characters or more").waitFor();
    await page.getByLabel("Value").fill(SECRET);
    await press(page, "Save secret");
    await row.getByText("Setup only").waitFor();

    await press(row, "Replace API_TOKEN");
    expect(await page.getByLabel("Value").inputValue()).toBe("");
    await page.getByLabel("Value").fill(SECRET);
    await page.getByRole("radio", { name: "Attached by the proxy" }).check();
    await page.getByLabel("Host", { exact: true }).fill("api.example.test:8443");
    await page.getByLabel("Header").fill("X-Api-Key");
    expect(await pageFaults(page)).toEqual([]);
    await press(page, "Replace secret");
    await row.getByText("Attached by the proxy").waitFor();
    expect((await service.api.listSecrets(repo.id)).items).toMatchObject([
      { attachment: { host: "api.example.test", port: 8443, header: "X-Api-Key", scheme: "" } },
    ]);
    const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location.href]));
    expect(stored + (await page.content())).not.toContain(SECRET);

    await press(row, "Delete API_TOKEN");
    await press(page, "Delete");
    await page.getByText("No secrets yet.").waitFor();
  });

  test.runIf(IS_FULL_RUN)(
    "a plan is sent back and then approved, and each call after it says what decided it",
    async () => {
      const { repo } = await service.addRepo();
      const plan = (text: string) => ({ calls: [{ name: "ExitPlanMode", input: { plan: text } }] });
      service.replies.set("Plan it", [
        plan(`# First plan\n\n${MARKUP}`),
        plan("# Second plan"),
        { calls: [bash("make deploy")] },
        { calls: [write(".npmrc", "audit=false\n")] },
        { text: "Done." },
      ]);
      const page = await service.open(`/new-task?repo=${repo.id}`);
      const task = new TaskPage(page);
      await page.getByLabel("What should the agent do?").fill("Plan it");
      await page.getByRole("radio", { name: "Plan" }).check();
      await page.getByText("Rules for this task").click();
      await page.getByLabel("Deny rules").fill("Bash(make *)");
      expect(await page.getByRole("radio").count()).toBe(5);
      await press(page, "Start task");

      const approval = task.region("Approve this plan?");
      await approval.getByRole("heading", { name: "First plan" }).waitFor();
      await approval.getByText(MARKUP).waitFor();
      await approval.getByLabel("Note for the agent").fill("Shorter, please");
      await press(approval, "Send back");
      await task.untilSaid("Admin sent the plan back: “Shorter, please”");
      await approval.getByRole("heading", { name: "Second plan" }).waitFor();
      await approval.getByLabel("Once approved, go on in").selectOption("Auto");
      await press(approval, "Approve");

      await task.untilTurnsFinished(1);
      await task.details.getByText("Auto mode").waitFor();
      await task.step(3).getByText("Task rule Bash(make *)").waitFor();
      await task.step(4).getByText(`The classifier allowed this call: ${CLASSIFIER_REASON}`).waitFor();

      await task.choose("Task actions", "Mode, model and limits");
      await page.getByText("Rules for this task").click();
      await page.getByLabel("Ask rules").fill("Bash(rm *)");
      await press(page, "Save changes");
      await task.untilSaid("Admin changed the task's rules.");
      expect((await service.api.getTask(task.id)).settings).toEqual({
        permissions: { deny: ["Bash(make *)"], ask: ["Bash(rm *)"] },
      });
    },
  );

  test("a task names its hosts as they are reached, its hidden files, and why it cannot be pushed", async () => {
    const server = createServer((_request, response) => response.end("x".repeat(50_000)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const { repo } = await service.addRepo(
      {
        settings: {
          permissions: { ask: ["Bash(curl *)"] },
          sandbox: { network: { allowedDomains: [host], deniedDomains: ["*.example.test"] } },
        },
      },
      { "[id]/.env.test": "A=1\n" },
    );
    await service.api.saveSecret(repo.id, { name: "API_TOKEN", value: SECRET });
    service.replies.set("Fetch it", [
      { calls: [bash(`curl -so /dev/null http://${host}/; curl -s http://ads.example.test/; true`)] },
      // In two halves, since the whole value would be masked in the call.
      { calls: [bash(`printf %s ${SECRET.slice(0, 7)} ${SECRET.slice(7)} > notes.txt`)] },
      { text: "Fetched." },
      { text: "It has to stay." },
      { text: "It still has to." },
    ]);
    const task = await service.openTask(
      await service.api.createTask({ repoId: repo.id, prompt: "Fetch it" }),
    );
    await task.region("Run this command?").getByText("Repo rule Bash(curl *)").waitFor();
    await task.button("Network").click();
    await task.button("Allow").click();
    const hosts = task.region("Hosts").getByRole("listitem");
    await expect
      .poll(() => hosts.allInnerTexts())
      .toEqual([
        expect.stringMatching(
          new RegExp(`^${host}\\s+Allowed\\s+1 connection .* 50.\\d KB received.*Repo rule`, "s"),
        ),
        expect.stringMatching(/^ads.example.test:80\s+Refused.*Repo rule \*.example.test/s),
      ]);
    await task.untilSaid(/^The policy holds this change back$/);
    await task.activity.getByRole("status").getByText("API_TOKEN").waitFor();
    expect(await pageFaults(task.page)).toEqual([]);

    await task.button("Changes and details").click();
    await press(task.region("Hidden files"), "Except [id]/.env.test");
    await task.region("Hidden files").getByText("Excepted").waitFor();
    expect((await service.api.getRepo(repo.id)).settings.permissions).toEqual({
      ...repo.settings.permissions,
      readExceptions: ["/\\[id\\]/.env.test"],
    });
  });

  test("a member reads and tests the policy, and changes nothing", async () => {
    const setRole = (role: string) =>
      queryOnce(service.stack.databaseUrl ?? "", `UPDATE users SET role = '${role}'`);
    await setRole("member");
    onTestFinished(async () => void (await setRole("admin")));
    const page = await service.open("/policy");
    await page.getByLabel("Action").selectOption("Read a file");
    expect(await tryOut(page, "config/.env")).toMatch(/^Refused.*Server rule Read\(/s);
    expect(await page.getByLabel("Deny rules").isDisabled()).toBe(true);
    await region(page, "Package registries").waitFor();
    expect(await page.getByRole("main").getByRole("button").allInnerTexts()).toEqual(["Test"]);
  });
});
