import { randomUUID } from "node:crypto";
import type { ApprovalRequest, NewEvent, Repo, Role } from "@nightjar/protocol";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import {
  type ApiNode,
  addRepo,
  COMMAND,
  createInstallation,
  signInAs,
  step,
} from "../apps/api/test/harness.ts";
import { hasChromium, launchBrowser, openPage } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { PHONE } from "./support/service.ts";

const REQUESTER = { id: null, name: "Requester" };
const HOST: ApprovalRequest = {
  kind: "host",
  callId: "call",
  hosts: [{ host: "packages.example.test", port: 443, private: false }],
  neededBy: "npm install",
};
const QUESTION: ApprovalRequest = {
  kind: "question",
  callId: "call",
  questions: [{ question: "Which currency?", header: "Currency", options: [], multiSelect: false }],
};

function command(text: string): ApprovalRequest {
  return { ...COMMAND, preview: { kind: "command", command: text, cwd: "/workspace" } } as ApprovalRequest;
}

describe.runIf(hasChromium)("the inbox and budgets in the web app", () => {
  let api: ApiNode;
  let browser: Browser;
  let repo: Repo;

  beforeAll(async () => {
    const installation = await createInstallation();
    api = await installation.addApi();
    repo = await addRepo(api);
    browser = await launchBrowser();
    return () => browser.close().then(() => installation[Symbol.asyncDispose]());
  });
  afterEach(() => api.store.db.task.deleteMany());

  async function open(role: Role, path: string, options: BrowserContextOptions = {}): Promise<Page> {
    const { cookie } = await signInAs(api, role);
    const page = await openPage(browser, { baseURL: api.url, ...options });
    const cookies = cookie.split("; ").map((pair) => pair.split("="));
    await page
      .context()
      .addCookies(cookies.map(([name = "", value = ""]) => ({ name, value, url: api.url })));
    await page.goto(path);
    return page;
  }

  /** A lease stands in for the worker. */
  async function park(prompt: string, events: NewEvent[], code: string): Promise<string> {
    const { id } = await api.store.commands.create({ repoId: repo.id, prompt }, REQUESTER);
    const waiting: NewEvent = {
      type: "status.changed",
      data: { status: "waiting", reason: { code, message: "Waiting." } },
    };
    await (await api.store.acquireLease(id, 600_000))?.release([...events, waiting], Number.MAX_SAFE_INTEGER);
    return id;
  }

  async function ask(request: ApprovalRequest, prompt = "Fix the cart"): Promise<string> {
    const data = {
      approvalId: randomUUID(),
      request,
      deadline: new Date(Date.now() + 3_600_000).toISOString(),
    };
    await park(prompt, [{ type: "approval.requested", data }], "approval");
    return data.approvalId;
  }

  const statuses = (ids: string[]) =>
    Promise.all(ids.map(async (id) => (await api.store.approvals.get(id)).status));

  test("on a phone, two taps allow a host for every task that asked", async () => {
    const page = await open("member", "/", PHONE);
    const ids = [await ask(HOST), await ask(HOST), await ask(HOST)];
    await page.getByRole("link", { name: "Inbox 3" }).tap();
    const allow = page.getByRole("button", { name: "Allow for 3 tasks" });
    await allow.waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await allow.tap();
    await page.getByText("Nothing is waiting").waitFor();
    expect(await statuses(ids)).toEqual(["allowed", "allowed", "allowed"]);
  });

  test("keys decide the chosen card, and never a command that was not shown", async () => {
    const ids = [await ask(HOST), await ask(command("make test")), await ask(QUESTION)];
    const page = await open("member", "/inbox");
    await page.getByText("make test").waitFor();
    ids.push(await ask(command("make deploy")));
    await page.getByText("1 more task just asked").waitFor();
    await page.keyboard.type("ajjkd");
    await page.getByText("packages.example.test").waitFor({ state: "detached" });
    await page.keyboard.press("a");
    await page.getByText("make test").waitFor({ state: "detached" });
    await page.getByLabel("In your own words").pressSequentially("Canadian dollars");
    await page.keyboard.press("Escape");
    await page.keyboard.press("a");
    await expect.poll(() => statuses(ids)).toEqual(["denied", "allowed", "allowed", "pending"]);
    expect((await api.store.approvals.get(ids[2] ?? "")).decision?.answers).toEqual({
      "Which currency?": "Canadian dollars",
    });
    await page.getByRole("button", { name: "Show and include" }).click();
    await page.getByText("make deploy").waitFor();
  });

  test("a task can be left out, and what someone else decided meanwhile is said", async () => {
    const ids = [await ask(HOST), await ask(HOST), await ask(HOST, "Leave this one")];
    const page = await open("member", "/inbox");
    await page.getByText("3 tasks", { exact: true }).click();
    await page.getByLabel("Include Leave this one").uncheck();
    await page.route("**/inbox/decisions", async (route) => {
      await api.call(`POST approvals/${ids[0]}/decision`, { decision: "deny" });
      await route.continue();
    });
    await page.getByRole("button", { name: "Allow for 2 tasks" }).click();
    await page.getByText("Your decision applied to 1 of 2 requests").waitFor();
    await page.getByText(/1 settled meanwhile: .* had already denied it/).waitFor();
    expect(await statuses(ids)).toEqual(["denied", "allowed", "pending"]);
    expect(await pageFaults(page)).toEqual([]);
  });

  test("a viewer reads a request, and has nothing to press", async () => {
    await ask(QUESTION);
    const page = await open("viewer", "/inbox");
    await page.getByText("Which currency?").waitFor();
    expect(await page.locator("button[name=decision]").count()).toBe(0);
    await page.getByRole("link", { name: "Fix the cart" }).click();
    await page.getByText("A member of the team decides this.").waitFor();
    expect(await page.locator("button[name=decision]").count()).toBe(0);
  });

  test("an admin follows a stopped task to its budget, and raises it", async () => {
    const page = await open("admin", "/budgets");
    await page.getByRole("button", { name: "Add budget" }).click();
    await page.getByLabel("Limit, in US dollars").fill("0.25");
    await page.getByLabel("Time zone").fill("Europe/Atlantis");
    await page.keyboard.press("Enter");
    await page.getByText("not a time zone").waitFor();
    await page.getByLabel("Time zone").fill("Europe/Berlin");
    await page.keyboard.press("Enter");
    await page.getByText("at midnight in Europe/Berlin").waitFor();

    await page.goto(`/tasks/${await park("Spend it all", step(), "budget")}`);
    await page.getByRole("link", { name: "Raise the budget" }).click();
    await page.getByText("Used up", { exact: true }).waitFor();
    await page.getByRole("button", { name: /^Actions for the daily budget/ }).click();
    await page.getByRole("menuitem", { name: "Edit" }).click();
    await page.getByLabel("Limit, in US dollars").fill("0.3");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.getByText("Nearly used up").waitFor();
    expect(await pageFaults(page)).toEqual([]);

    await page.getByRole("link", { name: "New task" }).click();
    await page.getByText("$0.25 of $0.30 spent").waitFor();
    await page.getByLabel("What should the agent do?").fill("Mend the build");
    await page.getByLabel("Priority").selectOption("High");
    await page.getByRole("button", { name: "Start task" }).click();
    await page.waitForURL("/tasks/*");
    expect((await api.store.tasks.list({ limit: 1 })).items).toMatchObject([{ priority: "high" }]);
  });
});
