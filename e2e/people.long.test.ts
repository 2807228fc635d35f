import { NightjarClient } from "@nightjar/sdk";
import { startModelServer } from "@nightjar/testing/model-server";
import { startIdentityProvider } from "@nightjar/testing/oidc";
import { startStack } from "@nightjar/testing/stack";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { hasChromium, launchBrowser, openPage } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { ADMIN, PHONE } from "./support/service.ts";

async function check(page: Page, state: string): Promise<void> {
  expect(await pageFaults(page), state).toEqual([]);
}

function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).click();
}

async function choose(page: Page, row: string, action: string): Promise<void> {
  await press(page, `Actions for ${row}`);
  await page.getByRole("menuitem", { name: action, exact: true }).click();
  await page.getByRole("dialog").waitFor();
}

async function takeSecret(page: Page, state: string): Promise<string> {
  const secret = await page.locator("[role=dialog] code.verbatim").innerText();
  await check(page, state);
  await press(page, "Done");
  return secret;
}

async function invite(page: Page, email: string, role: string): Promise<string> {
  await press(page, "Invite");
  await page.getByRole("textbox", { name: "Email" }).fill(email);
  await page.getByRole("combobox", { name: "Payments" }).selectOption(role);
  await check(page, "invite");
  await press(page, "Make the invitation");
  return takeSecret(page, "invited");
}

test.runIf(hasChromium)("a team is set up, joined both ways, and left", { timeout: 400_000 }, async () => {
  const running = new AsyncDisposableStack();
  onTestFinished(() => running.disposeAsync());
  const provider = running.use(await startIdentityProvider());
  const model = running.adopt(await startModelServer(() => ({})), (server) => server.close());
  const env = {
    NIGHTJAR_OIDC_ISSUER: provider.settings.issuer,
    NIGHTJAR_OIDC_CLIENT_ID: provider.settings.clientId,
    NIGHTJAR_OIDC_CLIENT_SECRET: provider.settings.clientSecret,
    NIGHTJAR_OIDC_NAME: provider.settings.name,
  };
  const stack = running.adopt(await startStack({ env }), (started) => started.stop().then(() => {}));
  provider.serve(stack.url);
  const browser = running.adopt(await launchBrowser(), (opened) => opened.close());
  const api = new NightjarClient({ baseUrl: stack.url, token: stack.token });
  await api.createModel({ name: "anthropic/scripted", url: model.url, key: "unchecked" });
  const repo = await api.createRepo({ url: `${model.url}/shop.git` });
  const baseURL = stack.url;

  const admin = await openPage(browser, { baseURL });
  await admin.goto(stack.firstAdminLink ?? "");
  for (const [field, value] of Object.entries(ADMIN)) await admin.locator(`input[name=${field}]`).fill(value);
  await press(admin, "Create account");
  await admin.waitForURL("/start");
  await admin.goto("/people");
  await press(admin, "New team");
  await admin.getByRole("textbox", { name: "Name", exact: true }).fill("Payments");
  await press(admin, "Make team");
  await admin.getByRole("dialog").waitFor({ state: "detached" });
  const link = await invite(admin, "member@example.test", "Member");
  await invite(admin, "viewer@example.test", "Viewer");
  await press(admin, "New token");
  await admin.getByRole("textbox", { name: "Name", exact: true }).fill("Release pipeline");
  await admin.getByRole("radio", { name: "Chosen teams" }).check();
  await admin.getByRole("checkbox", { name: "Payments" }).check();
  await check(admin, "new token");
  await press(admin, "Make token");
  const service = new NightjarClient({ baseUrl: baseURL, token: await takeSecret(admin, "token made") });
  expect(await service.me()).toMatchObject({ name: "Release pipeline", teams: [{ name: "Payments" }] });
  const teamId = (await service.me()).teams[0]?.id;

  const member = await openPage(browser, { baseURL, ...PHONE });
  await member.goto(link);
  await member.getByRole("textbox", { name: "Name", exact: true }).fill("Member");
  await member.getByLabel("Password", { exact: true }).fill(ADMIN.password);
  await check(member, "join");
  await press(member, "Create account");
  await member.waitForURL("/");
  await press(member, "Account and theme");
  await member.getByRole("menuitem", { name: "Tokens" }).click();
  await press(member, "New token");
  await member.getByRole("textbox", { name: "Name", exact: true }).fill("Laptop");
  await member.getByRole("checkbox", { name: "Tasks" }).check();
  await press(member, "Make token");
  const personal = new NightjarClient({
    baseUrl: baseURL,
    token: await takeSecret(member, "own token made"),
  });
  expect(await personal.me()).toMatchObject({ name: "Member", role: "member" });
  await check(member, "tokens");
  await member.goto(link);
  await member.getByText("This link does not work").waitFor();
  await check(member, "dead link");

  await admin.reload();
  await admin.getByText("member@example.test").waitFor();
  await check(admin, "people");

  // Not `openPage`, which holds a page to one origin.
  const viewer = await (await browser.newContext({ baseURL })).newPage();
  provider.visitor = { sub: "1", email: "stranger@example.test", email_verified: true };
  await viewer.goto("/sign-in");
  await viewer.getByRole("link", { name: "Continue with Example ID" }).click();
  await viewer.getByText("Ask an admin to invite you").waitFor();
  await check(viewer, "sign in");
  await viewer.context().clearCookies();
  provider.visitor = { sub: "2", email: "viewer@example.test", email_verified: true, name: "Viewer" };
  await viewer.goto("/people");
  await viewer.getByRole("link", { name: "Continue with Example ID" }).click();
  await viewer.getByRole("region", { name: "Your teams" }).getByText("Viewer").waitFor();
  await check(viewer, "own teams");

  await admin.goto(`/repos/${repo.id}`);
  await admin.getByLabel("Team", { exact: true }).selectOption("Payments");
  await admin.getByLabel("Most tasks running at once").fill("2");
  await admin.getByRole("checkbox", { name: "Approvals need another person" }).check();
  await check(admin, "repo");
  await admin
    .getByRole("region", { name: "Access and rules" })
    .getByRole("button", { name: "Save changes" })
    .click();
  await expect
    .poll(() => api.getRepo(repo.id))
    .toMatchObject({ teamId, maxRunning: 2, needsOtherApprover: true });

  await admin.goto("/models");
  await choose(admin, "anthropic/scripted", "Teams");
  await admin.getByRole("radio", { name: "Chosen teams" }).check();
  await admin.getByRole("checkbox", { name: "Default" }).check();
  await check(admin, "model teams");
  await press(admin, "Save changes");
  await admin.getByText("For: Default").waitFor();
  expect((await personal.listModels()).items).toEqual([]);
  await choose(admin, "anthropic/scripted", "Edit");
  await admin.getByLabel("Input", { exact: true }).fill("3");
  await admin.getByLabel("Output", { exact: true }).fill("15");
  await press(admin, "Test and save");
  await admin.getByText("$3.00 in, $15.00 out").waitFor();

  await admin.goto("/people");
  await choose(admin, "Member", "Make a reset link");
  await press(admin, "Make the link");
  await member.goto(await takeSecret(admin, "reset link"));
  await member.getByLabel("New password").fill("another long password");
  await check(member, "reset");
  await press(member, "Save and sign in");
  await member.waitForURL("/");

  await choose(admin, "Member", "Edit teams and roles");
  await admin.getByRole("combobox", { name: "Payments" }).selectOption("Viewer");
  await press(admin, "Save changes");
  await expect.poll(() => personal.me()).toMatchObject({ role: "viewer" });
  await choose(admin, "Member", "Remove");
  await press(admin, "Remove");
  await member.waitForURL("/sign-in");
  await expect(personal.me()).rejects.toMatchObject({ status: 401 });
});
