import type { Locator, Page } from "playwright-core";

/** A task's page, in the words that a person would use for it. */
export class TaskPage {
  readonly page: Page;
  readonly activity: Locator;
  readonly changes: Locator;
  readonly details: Locator;
  readonly proof: Locator;
  readonly messageBox: Locator;

  constructor(page: Page) {
    this.page = page;
    this.activity = this.region("Activity");
    this.changes = this.region("Changes");
    this.details = this.region("Details");
    this.proof = this.region("Proof");
    this.messageBox = page.getByRole("textbox", { name: "Message", exact: true });
  }

  get id(): string {
    return new URL(this.page.url()).pathname.replace("/tasks/", "");
  }

  region(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  step(number: number): Locator {
    return this.activity.getByRole("article", { name: `Step ${number}`, exact: true });
  }

  untilStatus(label: string): Promise<void> {
    return this.page.getByRole("status", { name: "Status" }).getByText(label).waitFor();
  }

  untilVerdict(words: string): Promise<void> {
    return this.proof.getByRole("heading", { name: words, exact: true }).waitFor();
  }

  untilSaid(text: string | RegExp): Promise<void> {
    return this.activity.getByText(text).waitFor();
  }

  /** Unlike the status, this tells a turn's end from the end of the one before. */
  async untilTurnsFinished(count: number): Promise<void> {
    await this.activity
      .getByText(/^Finished/)
      .nth(count - 1)
      .waitFor();
    await this.untilStatus("Finished");
  }

  async send(text: string): Promise<void> {
    await this.messageBox.fill(text);
    await this.button("Send").click();
  }

  async choose(menu: string, action: string): Promise<void> {
    await this.button(menu).click();
    await this.page.getByRole("menuitem", { name: action }).click();
  }
}

/** The changed lines of the diffs in a part of the page. */
export async function diffIn(part: Locator): Promise<{ removed: string[]; added: string[] }> {
  return {
    removed: await part.getByRole("deletion").allTextContents(),
    added: await part.getByRole("insertion").allTextContents(),
  };
}
