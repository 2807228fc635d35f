import type { TeamRole } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { startDeployment } from "@nightjar/testing/deployment";
import { type BotMessage, SlackMock } from "@nightjar/testing/slack";
import { afterAll, expect, test } from "vitest";
import { bash, scriptOf, write } from "./support/script.ts";

const PROMPT = "Write a note on a < b && c";
const FOLLOW_UP = "What did you write?";
const REPLIES = new Map([
  [
    PROMPT,
    [
      { calls: [bash("touch approved.txt")] },
      { calls: [write("note.md", "a < b\n")] },
      { text: "Wrote it, <!channel>." },
    ],
  ],
  [FOLLOW_UP, [{ text: "A comparison." }]],
]);

async function found(among: () => BotMessage[], words: string): Promise<BotMessage> {
  await expect
    .poll(() =>
      among()
        .map((message) => message.words)
        .join("\n\n"),
    )
    .toContain(words);
  return among().find((message) => message.words.includes(words)) as BotMessage;
}

const parts = new AsyncDisposableStack();
afterAll(() => parts.disposeAsync());
const slack = parts.use(await SlackMock.start());
const deployment = parts.use(
  await startDeployment({
    script: scriptOf(REPLIES),
    files: { "README.md": "# Shop\n" },
    repo: { ask: ["Bash(touch:*)"] },
  }),
);
const { api, client, repo } = deployment;
await Promise.all([deployment.start("worker"), client.slack.connectSlack(slack.settings("socket"))]);

test("a task goes from a mention, through a button, to a branch and a follow-up", async () => {
  async function joinAndLink(user: string, name: string, role: TeamRole): Promise<void> {
    const teams = [{ teamId: repo.teamId, role }];
    const { link } = await client.people.invite({ email: `${role}@example.test`, teams });
    const joined = await fetch(`${api.url}/api/v1/auth/join`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ token: link.split("#token=")[1], name, password: "a long enough password" }),
    });
    const cookie = joined.headers
      .getSetCookie()
      .map((each) => each.split(";")[0])
      .join("; ");
    await slack.mention(user, "link");
    const { links } = await found(() => slack.whispersTo(user), "Link your account");
    const person = new NightjarClient({ baseUrl: api.url, headers: { cookie, origin: api.url } });
    await person.slack.linkSlack({ token: links[0]?.split("#token=")[1] ?? "" });
  }

  await expect.poll(() => slack.openSockets).toBe(1);
  await client.slack.setSlackChannel("CSHOP", { repoId: repo.id });
  await client.updateRepo(repo.id, { checks: ["test -f approved.txt"] });
  await Promise.all([joinAndLink("UMEMBER", "Member", "member"), joinAndLink("UVIEWER", "Viewer", "viewer")]);

  const ts = await slack.mention("UMEMBER", "Write a note on a &lt; b &amp;&amp; c");
  const thread = () => slack.workspace.thread(ts);
  const approval = await found(thread, "[Allow once]");
  await found(thread, `Waiting · ${PROMPT}`);
  await slack.click("UVIEWER", approval, "Allow once");
  await found(() => slack.whispersTo("UVIEWER"), "A viewer can only look");
  expect((await client.listApprovals()).items).toMatchObject([{ status: "pending" }]);
  await slack.click("UMEMBER", approval, "Allow once");
  await found(thread, "Finished: Verified");

  await slack.mention("UMEMBER", FOLLOW_UP, { thread_ts: ts });
  await found(thread, "A comparison.");
  const { items } = await client.listTasks();
  expect(items).toMatchObject([{ turn: 2, createdBy: { name: "Member" }, commit: expect.any(String) }]);
  const ended = `Ended · ${PROMPT}\n${repo.name}`;
  const branch = `Open the task\nBranch ${items[0]?.branch}`;
  expect(thread().map(({ words }) => words)).toEqual([
    ended,
    "Run this command? · Open the task\ntouch approved.txt\nAllowed by Member",
    `Finished: Verified · ${branch}\nThe agent's own account\nWrote it, <!channel>.`,
    ended,
    `Finished: No change · ${branch}\nThe branch's verdict stands: Verified\nThe agent's own account\nA comparison.`,
  ]);
  expect(await api.stop()).toEqual({ code: 0, signal: null });
  await expect.poll(() => slack.openSockets).toBe(0);
});
