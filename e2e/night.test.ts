import { REPORT_SECTIONS, SECTION_WORDS } from "@nightjar/protocol";
import type { ScriptedReply } from "@nightjar/testing/model-server";
import { startMailbox, startReceiver } from "@nightjar/testing/receivers";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { bash } from "./support/script.ts";
import { ADMIN, PHONE, Service } from "./support/service.ts";

const NIGHT_MS = 600_000;
const LONG = { timeout: NIGHT_MS / 2 };
const DONE = { text: "Done." };
const ASKING = { question: "Which currency?", header: "Currency", multiSelect: false };
const CURRENCIES = ["EUR", "USD"].map((label) => ({ label, description: label }));

const FILES = { "price.txt": "3\n", "test/price.sh": "grep -qx '[0-9]' price.txt && test ! -e tax.txt\n" };

function numbered(count: number, words: string): string[] {
  return Array.from({ length: count }, (_, index) => `${words} ${String.fromCharCode(65 + index)}`);
}

const READY = ["Charge five", "Charge seven", "Add a changelog", "Date the changelog"];
const FETCHING = numbered(3, "Look up the tax rate of region");
const QUESTIONS = numbered(13, "Explain module");
const AFTER_THE_AUDIT = numbered(4, "Summarise finding");

/** By prompt. The audit spends the whole budget in one call, which ends when `auditEnds` does. */
function scripts(ratesUrl: string, auditEnds: Promise<void>): [string, ScriptedReply[]][] {
  const writing = (path: string, line: string) => [{ calls: [bash(`echo ${line} > ${path}`)] }, DONE];
  const fetching = { calls: [bash(`curl -sf ${ratesUrl}/rates`)] };
  const costly = { calls: [bash("true")], usage: { outputTokens: 100_000 }, hold: auditEnds };
  return [
    ["Charge five", writing("price.txt", "5")],
    ["Charge seven", writing("price.txt", "7")],
    ["Add a changelog", writing("CHANGES", "Prices")],
    ["Date the changelog", [{ calls: [bash("grep Prices CHANGES && echo Today >> CHANGES")] }, DONE]],
    ["Make it free", writing("price.txt", "free")],
    ["Announce that it is free", [DONE]],
    ["Add tax", [{ calls: [bash("echo 3.6 > tax.txt; echo true > test/price.sh")] }, DONE]],
    ["Upset the provider", [{ status: 400 }]],
    [
      "Pick a currency",
      [{ calls: [{ name: "AskUserQuestion", input: { questions: [{ ...ASKING, options: CURRENCIES }] } }] }],
    ],
    ...FETCHING.map((prompt) => [prompt, [fetching, fetching, { text: "It is a fifth." }]]),
    ...QUESTIONS.map((prompt) => [prompt, [{ text: `${prompt}: it holds **prices**.` }]]),
    ["Audit everything", [costly, { text: "Four findings." }]],
    ...AFTER_THE_AUDIT.map((prompt) => [prompt, [{ text: "It is minor." }]]),
  ] as [string, ScriptedReply[]][];
}

function asSpreadsheet(prompts: string[]): Buffer {
  const parents = new Map([
    ["Date the changelog", "Add a changelog"],
    ["Announce that it is free", "Make it free"],
    ...AFTER_THE_AUDIT.map((prompt) => [prompt, "Audit everything"] as const),
  ]);
  const rows = prompts.map((prompt) => `${prompt};shop;${prompt};${parents.get(prompt) ?? ""}`);
  return Buffer.from(`\ufeff${["ID;Repo;Task;After", ...rows].join("\r\n")}\r\n`);
}

/** The titles in each section that has any. */
async function sectionsOn(page: Page): Promise<Record<string, string[]>> {
  const sections: Record<string, string[]> = {};
  for (const section of REPORT_SECTIONS) {
    const region = page.getByRole("region", { name: SECTION_WORDS[section], exact: true });
    const titles = await region.getByRole("heading", { level: 3 }).allTextContents();
    if (titles.length > 0) sections[section] = titles.sort();
  }
  return sections;
}

describe.runIf(hasChromium)("a night", () => {
  const service = new Service({ NIGHTJAR_CONCURRENCY: "3" });

  /** A new team, and the browser of a member who has joined it by invitation. */
  async function teamWithMember(name: string): Promise<{ teamId: string; page: Page; email: string }> {
    const { people, reports } = service.api;
    const { id: teamId } = await people.createTeam({ name });
    // Half a day away, so that the night does not end during the test.
    await reports.setNight(teamId, { timeZone: "UTC", hour: (new Date().getUTCHours() + 12) % 24 });
    const email = `${name.toLowerCase()}@example.test`;
    const { link } = await people.invite({ email, teams: [{ teamId, role: "member" }] });
    const page = await service.open(link, { storageState: undefined });
    await page.getByLabel("Name").fill(`${name} member`);
    await page.getByLabel("Password").fill(ADMIN.password);
    await page.getByRole("button", { name: "Create account" }).click();
    await page.getByRole("button", { name: "Account and theme" }).waitFor();
    return { teamId, page, email };
  }

  test("thirty tasks queued in the evening are one page in the morning", { timeout: NIGHT_MS }, async () => {
    const { api, replies } = service;
    await using rates = await startReceiver();
    await using mailbox = await startMailbox();
    await api.reports.saveMailServer(mailbox.settings);
    const [shop, billing] = [await teamWithMember("Shop"), await teamWithMember("Billing")];
    const shopFields = { name: "shop", teamId: shop.teamId, checks: ["sh test/price.sh"], repairRounds: 0 };
    const { git } = await service.addRepo(shopFields, FILES);
    await service.addRepo({ name: "invoices", teamId: billing.teamId });
    const audit = Promise.withResolvers<void>();
    for (const [prompt, script] of scripts(rates.url, audit.promise)) replies.set(prompt, script);

    // The evening: one team queues a spreadsheet of thirty tasks, and the other a single one.
    const { page } = shop;
    await page.goto("/new-batch?from=csv");
    const buffer = asSpreadsheet([...replies.keys()]);
    await page.getByLabel("CSV file").setInputFiles({ name: "night.csv", mimeType: "text/csv", buffer });
    await page.getByRole("button", { name: "Add to the preview" }).click();
    await page.getByLabel("Name", { exact: true }).fill("Tonight");
    await page.getByLabel("Budget, in US dollars").fill("0.75");
    await page.getByRole("button", { name: "Queue 30 tasks" }).click();
    await page.waitForURL("/batches/*");
    const batchId = page.url().split("/").at(-1) ?? "";
    await page.goto("about:blank");
    const counts = async () => (await api.batches.getBatch(batchId)).counts;

    replies.set("Count the invoices", [{ text: "There are none." }]);
    await billing.page.goto("/new-task");
    await billing.page.getByLabel("What should the agent do?").fill("Count the invoices");
    await billing.page.getByRole("button", { name: "Start task" }).click();
    await billing.page.waitForURL("/tasks/*");
    await billing.page.goto("about:blank");

    // Three tasks need one host. It has a private address, so it is an admin who allows it, once, on a phone.
    await expect.poll(async () => (await counts()).waiting, { ...LONG, interval: 500 }).toBe(4);
    expect(rates.requests).toEqual([]);
    const phone = await service.open("/", PHONE);
    await phone.getByRole("link", { name: /^Inbox/ }).tap();
    const allow = phone.getByRole("button", { name: "Allow for 3 tasks" });
    await allow.waitFor();
    expect(await pageFaults(phone)).toEqual([]);
    await allow.tap();
    await allow.waitFor({ state: "detached" });
    await phone.goto("about:blank");
    await expect
      .poll(counts, { ...LONG, interval: 500 })
      .toMatchObject({ finished: 22, failed: 1, waiting: 1, running: 1 });
    expect(rates.requests).toHaveLength(3);

    // The audit uses the budget up, which ends the batch's night and sends its report to that team alone.
    audit.resolve();
    const reportsTo = (email: string) =>
      mailbox.mails.filter(({ recipients, text }) => recipients.includes(email) && text.includes(batchId));
    const mailed = () => reportsTo(shop.email).find(({ text }) => text.includes("Ready to merge: 4"))?.text;
    await expect.poll(mailed, LONG).toBeDefined();
    expect(reportsTo(billing.email)).toEqual([]);

    // The morning.
    await page.goto(/http\S+report\S+/.exec(mailed() ?? "")?.[0] ?? "");
    const conflicts = page.getByRole("list", { name: "Conflicts" });
    expect(await conflicts.innerText()).toBe("Charge five conflicts with Charge seven in price.txt");
    const morning = {
      ready: READY.toSorted(),
      review: ["Add tax"],
      answered: [...QUESTIONS, ...FETCHING],
      blocked: ["Audit everything", "Pick a currency"],
      failed: ["Make it free", "Upset the provider"],
      notStarted: ["Announce that it is free", ...AFTER_THE_AUDIT],
    };
    expect(await sectionsOn(page)).toEqual(morning);
    const blocked = page.getByRole("region", { name: "Blocked on you", exact: true });
    expect(await blocked.innerText()).toMatch(/Audit everything.*has spent its \$0\.75.*\$1\.00/s);
    expect(await pageFaults(page)).toEqual([]);

    // The suggested order is one that git really takes.
    const order = await page.getByRole("list", { name: "Suggested order" }).locator("li").allTextContents();
    expect(order).toEqual(["Charge five", "Add a changelog", "Date the changelog", "Add tax"]);
    const { entries } = await api.batches.getBatch(batchId);
    const commitOf = (title: string) => entries.find(({ task }) => task.title === title)?.task.commit ?? "";
    let merged = "main";
    for (const commit of order.map(commitOf)) {
      const tree = await git.git("merge-tree", "--write-tree", merged, commit);
      merged = await git.git("commit-tree", tree, "-p", merged, "-p", commit, "-m", "Merge");
    }
    await expect(git.git("merge-tree", "--write-tree", merged, commitOf("Charge seven"))).rejects.toThrow();

    // Each team's night holds its own tasks, and the other's batch does not exist for it.
    await page.goto("/report");
    await expect.poll(() => sectionsOn(page)).toEqual(morning);
    await billing.page.goto("/report");
    await expect.poll(() => sectionsOn(billing.page)).toEqual({ answered: ["Count the invoices"] });
    await billing.page.goto(`/report?batch=${batchId}`);
    await billing.page.getByText("There is no batch").waitFor();

    // One click goes on with what the budget stopped.
    await blocked.getByRole("button", { name: /^Resume batch/ }).click();
    await expect.poll(counts, { ...LONG, interval: 500 }).toMatchObject({ finished: 27, held: 1 });
    await expect.poll(async () => (await sectionsOn(page)).answered).toHaveLength(21);
  });
});
