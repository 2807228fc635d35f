import { startMailbox, startReceiver, subscribe } from "@nightjar/testing/receivers";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { write } from "./support/script.ts";
import { ADMIN, PHONE, Service } from "./support/service.ts";

describe.runIf(hasChromium)("reports and notifications", () => {
  const service = new Service();

  test("a batch's report arrives by email, and its link names the branches that conflict", async () => {
    await using mailbox = await startMailbox();
    const { host, port, from, username = "", password = "" } = mailbox.settings;
    const settings = await service.open("/notifications");
    const form = settings.getByRole("region", { name: "Mail server" });
    const fields = {
      Host: host,
      Port: `${port}`,
      "Sender's address": from,
      "User name": username,
      Password: password,
    };
    for (const [label, value] of Object.entries(fields))
      await form.getByLabel(label, { exact: true }).fill(value);
    await form.getByLabel("Security").selectOption("none");
    await form.getByRole("button", { name: "Save and test" }).click();
    await form.getByText("The test was sent").waitFor();
    expect(mailbox.mails).toMatchObject([{ recipients: [ADMIN.email] }]);
    expect(await pageFaults(settings)).toEqual([]);

    const { repo } = await service.addRepo({ checks: ["true"] });
    for (const price of [5, 7])
      service.replies.set(`Charge ${price}`, [
        { calls: [write("price.txt", `${price}\n`)] },
        { text: "Done." },
      ]);
    service.replies.set("Explain prices", [{ text: "There are **none** yet." }]);
    const tasks = [...service.replies.keys()].map((prompt) => ({ repoId: repo.id, prompt }));
    await service.api.batches.createBatch({ name: "Prices", tasks, rehearse: false });
    const report = () => mailbox.mails.find(({ subject }) => subject === "Batch report: Prices")?.text;
    await expect
      .poll(report, { timeout: 300_000 })
      .toContain("Ready to merge: 2\nAnswered: 1\nPairs of branches that conflict: 1");

    const page = await service.open(/http\S+/.exec(report() ?? "")?.[0] ?? "", PHONE);
    expect(await page.getByRole("list", { name: "Conflicts" }).innerText()).toBe(
      "Charge 5 conflicts with Charge 7 in price.txt",
    );
    expect(await page.getByRole("region", { name: "Answered" }).innerText()).toContain("There are none yet.");
    expect(await pageFaults(page)).toEqual([]);
  }, 400_000);

  test("a night's report resumes what a budget stopped, and its hour can be set", async () => {
    const { repo } = await service.addRepo();
    for (const prompt of ["Count carts", "Count orders"]) service.replies.set(prompt, [{ text: "Three." }]);
    const tasks = ["Count carts", "Count orders"].map((prompt) => ({ repoId: repo.id, prompt }));
    await service.api.batches.createBatch({
      name: "Counts",
      tasks,
      rehearse: false,
      maxRunning: 1,
      maxUsd: 0.000_01,
    });
    await service.api.reports.setNight(repo.teamId, {
      timeZone: "UTC",
      hour: (new Date().getUTCHours() + 6) % 24,
    });
    const page = await service.open("/report");
    const section = (name: string) => page.getByRole("region", { name });
    await section("Not started")
      .getByRole("button", { name: /^Resume batch, up to/ })
      .click({ timeout: 200_000 });
    await section("Answered").getByText("Count orders").waitFor({ timeout: 200_000 });

    await page.getByRole("button", { name: "Report hour" }).click();
    await page.getByLabel("Time zone").selectOption("Europe/Berlin");
    await page.getByRole("button", { name: "Save" }).click();
    await page.getByText("(Europe/Berlin)").waitFor();
  }, 400_000);

  test("choices are kept, and a webhook's secret is shown once", async () => {
    await using receiver = await startReceiver();
    const page = await service.open("/notifications");
    await page.getByLabel("Endings by email").uncheck();
    await page.getByLabel("Quiet hours").check();
    await page.getByLabel("Until").fill("06:30");
    await page.getByRole("button", { name: "Save choices" }).click();
    await page.getByText("Saved your choices").waitFor();
    const webhook = page.getByRole("region", { name: "Webhook" });
    await webhook.getByLabel("URL").fill(receiver.url);
    await webhook.getByRole("button", { name: "Save" }).click();
    await webhook.getByText(/^whsec_/).waitFor();

    await page.reload();
    await webhook.getByRole("button", { name: "Send a test" }).click();
    await webhook.getByText("The test was sent").waitFor();
    expect(await webhook.innerText()).not.toContain("whsec_");
    expect(await page.getByLabel("Endings by email").isChecked()).toBe(false);
    expect(await page.getByLabel("Until").inputValue()).toBe("06:30");
    await webhook.getByRole("button", { name: "Remove" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
    await webhook.getByText("Recent deliveries").waitFor({ state: "hidden" });
  });

  test("a browser subscribes, and its service worker shows what was pushed", async () => {
    await using receiver = await startReceiver();
    const subscription = subscribe(`${receiver.url}/push`);
    const page = await service.newPage({ permissions: ["notifications"] });
    // The browser maker's push service is the one part that is stood in for.
    await page.addInitScript(({ endpoint, p256dh, authSecret }) => {
      const made = { endpoint, toJSON: () => ({ keys: { p256dh, auth: authSecret } }) };
      PushManager.prototype.subscribe = async () => made as unknown as PushSubscription;
    }, subscription.target);
    const devTools = await page.context().newCDPSession(page);
    const registered = Promise.withResolvers<string>();
    devTools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
      if (first) registered.resolve(first.registrationId);
    });
    await devTools.send("ServiceWorker.enable");
    await page.goto("/notifications");
    await page.getByRole("button", { name: "Notify me in this browser" }).click();
    await page.getByRole("button", { name: "Test", exact: true }).click();
    await page.getByText("The test was sent").waitFor();

    const { pushKey } = await (await page.request.get("/api/v1/notifications")).json();
    const [data = ""] = receiver.requests.map((request) =>
      JSON.stringify(subscription.read(request, pushKey)),
    );
    const registrationId = await registered.promise;
    await devTools.send("ServiceWorker.deliverPushMessage", {
      origin: service.stack.url,
      registrationId,
      data,
    });
    const shown = () =>
      page.evaluate(async () =>
        (await (await navigator.serviceWorker.ready).getNotifications()).map(({ body }) => body),
      );
    await expect.poll(shown).toEqual(["Notifications reach this browser."]);
  });
});
