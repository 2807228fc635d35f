import { SlackMock } from "@nightjar/testing/slack";
import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { ADMIN, PHONE, Service } from "./support/service.ts";

function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

describe.runIf(hasChromium)("Slack in the web app", () => {
  const service = new Service();

  test("an admin connects a workspace, links through signing in, and undoes both", async () => {
    using slack = await SlackMock.start();
    const { apiUrl, botToken, appToken = "" } = slack.settings("socket");
    const { repo } = await service.addRepo({ name: "shop" });
    const page = await service.open("/slack");
    // The form offers Slack's own address, which no test may be sent to.
    await page.route("**/slack/connection", (route) => {
      const sent = route.request().postDataJSON();
      return !sent || sent.apiUrl === apiUrl ? route.continue() : route.abort();
    });
    await page.getByLabel("Public address").check();
    await page.getByText("Set NIGHTJAR_PUBLIC_URL").waitFor();
    await page.getByLabel("Socket Mode").check();
    await page.getByText('"socket_mode_enabled": true').waitFor();
    await page.getByText("Advanced").click();
    await page.getByLabel("Web API address").fill(apiUrl);
    await page.getByLabel("Bot token").fill("xoxb-wrong");
    await page.getByLabel("App-level token").fill(appToken);
    await press(page, "Connect");
    await page.getByText("refused by Slack, which answers invalid_auth").waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await page.getByLabel("Bot token").fill(botToken);
    await press(page, "Connect");
    await page.getByText("Connected", { exact: true }).waitFor();
    await page.getByLabel("#shop-dev").selectOption({ label: "shop" });
    await page.getByText("Saved the default of #shop-dev").waitFor();
    expect((await service.api.slack.listSlackChannels()).items).toMatchObject([
      { repoId: null },
      { repoId: repo.id },
    ]);

    await slack.mention("UADMIN", "link");
    await expect.poll(() => slack.whispersTo("UADMIN")).toHaveLength(1);
    const link = slack.whispersTo("UADMIN")[0]?.links[0] ?? "";
    const phone = await service.open(link, { ...PHONE, storageState: undefined });
    await phone.getByLabel("Email").fill(ADMIN.email);
    await phone.getByLabel("Password").fill(ADMIN.password);
    await press(phone, "Sign in");
    await phone.getByText("@admin in Example · Member ID UADMIN").waitFor();
    expect(await pageFaults(phone)).toEqual([]);
    expect((await service.api.slack.listSlackLinks()).items).toEqual([]);
    await press(phone, "Link my account");
    await phone.getByRole("button", { name: "Unlink Admin" }).waitFor();

    await page.goto(link);
    await page.getByText("That link has expired or was used").waitFor();
    await press(page, "Dismiss");
    expect(await pageFaults(page)).toEqual([]);
    await press(page, "Unlink");
    await press(page.getByRole("dialog"), "Unlink");
    await page.getByText("Nobody has linked a Slack user yet.").waitFor();
    await press(page, "Disconnect");
    await press(page.getByRole("dialog"), "Disconnect");
    await page.getByLabel("Bot token").waitFor();
    await expect.poll(() => slack.openSockets).toBe(0);
  });
});
