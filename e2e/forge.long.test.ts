import { hasGitea, startGitea } from "@nightjar/testing/gitea";
import { requires } from "@nightjar/testing/requirements";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { Service } from "./support/service.ts";

describe.runIf(hasChromium && requires("Gitea", hasGitea))("a repo's forge", () => {
  const service = new Service();

  test("is set up from the repo's page, which then shows what came of a delivery", {
    timeout: 300_000,
  }, async () => {
    const gitea = await startGitea();
    onTestFinished(() => gitea.stop());
    const [maintainer, reader] = [await gitea.createUser("maintainer"), await gitea.createUser("reader")];
    const remote = await gitea.createRepo(maintainer, "shop", { "README.md": "# Shop\n" });
    const repo = await service.api.createRepo({ url: remote.url });
    const page = await service.open(`/repos/${repo.id}`, { viewport: { width: 400, height: 2200 } });
    const section = page.getByRole("region", { name: "Pull requests" });
    const save = () => section.getByRole("button", { name: "Save forge" }).click();

    await section.getByLabel("Forge", { exact: true }).selectOption("gitea");
    await save();
    await section.getByText("The repo has no git token").waitFor();
    await section.getByLabel("Another token").check();
    await section.getByLabel("Forge token").fill(maintainer.token);
    await save();
    await section.getByText("maintainer can write to maintainer/shop").waitFor();
    expect(await section.getByLabel("Forge token").inputValue()).toBe("");

    await section.getByLabel("Webhook", { exact: true }).check();
    await save();
    await section.getByText("No delivery yet").waitFor();
    const [url = "", secret = ""] = await section.locator("ol code").allInnerTexts();
    await remote.addWebhook(url, secret);
    await remote.openIssue(reader, { title: "Sums are wrong", body: "@nightjar" });
    await section.getByText("A mention by reader on issue 1 was ignored").waitFor();
    await section.getByText("Last delivery").waitFor();
  });
});
