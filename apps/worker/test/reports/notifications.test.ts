import { randomUUID } from "node:crypto";
import { isPushService } from "@nightjar/notify";
import {
  DEFAULT_CHOICES,
  type MyNotifications,
  type NotificationChoices,
  type PushBrowser,
  SERVICE_ACTOR,
  type TeamWebhook,
} from "@nightjar/protocol";
import { startMailbox, startReceiver, subscribe } from "@nightjar/testing/receivers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { announce } from "../../../../packages/store/src/reports/announce.ts";
import { queueLetter } from "../../../../packages/store/src/reports/letters.ts";
import { createInstallation, FINISHED, refusal, signInAs, storedRows } from "../../../api/test/harness.ts";
import { sendDue } from "../../src/reports/send.ts";
import { answered, asking, forHost, logger, NEVER, stopped, Team } from "./scene.ts";

const ORIGIN = "https://nightjar.example.test";
const SETTINGS = { publicUrl: ORIGIN, host: "127.0.0.1", port: 0 };
const ALLOWED = { decision: "allow", scope: "once", expired: false, by: SERVICE_ACTOR } as const;

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const installation = stack.use(await createInstallation());
const [api, replica] = [await installation.addApi(), await installation.addApi()];
const mailbox = stack.use(await startMailbox());
const receiver = stack.use(await startReceiver());
const { store } = api;
const { db } = store;
let team: Team;

beforeEach(async () => {
  await db.announcement.deleteMany();
  await db.user.deleteMany();
  await api.call("PUT mail-server", mailbox.settings);
  team = stack.use(await Team.create(api));
  // No night ends while a test runs.
  await store.reports.setNight(team.id, { timeZone: "UTC", hour: (new Date().getUTCHours() + 6) % 24 });
  mailbox.mails.length = 0;
  receiver.requests.length = 0;
});

/** Two workers do their rounds at once, as they would when every pause is over. */
async function flush(): Promise<void> {
  await Promise.all([api, replica].map(({ store }) => store.outbox.address()));
  await db.notification.updateMany({ where: { status: "pending" }, data: { dueAt: new Date(0) } });
  for (const channel of ["email", "letter", "browser", "webhook"] as const)
    await Promise.all(
      [api, replica].map(({ store }) => sendDue({ store, logger, settings: SETTINGS }, channel, NEVER)),
    );
}

function subjectsFor({ email }: { email: string }): unknown[] {
  return mailbox.mails.filter(({ recipients }) => recipients.includes(email)).map(({ subject }) => subject);
}

function choose({ id }: { id: string }, choices: Partial<NotificationChoices>): Promise<unknown> {
  return store.subscribers.choose(id, { ...DEFAULT_CHOICES, ...choices });
}

describe("email", () => {
  test("a batch sends one mail for a host that all its tasks ask for, and one for all their endings", async () => {
    const member = await team.addPerson("member");
    team.author = member;
    const batchId = await team.openBatch("Tonight");
    for (const round of [0, 1]) {
      for (const index of [0, 1, 2]) {
        await team.run(`Ask ${round}${index}`, asking(forHost("packages.example.test")));
        await team.run(`End ${round}${index}`, answered("Yes."));
      }
      await flush();
    }
    await db.batch.update({ where: { id: batchId }, data: { endedAt: new Date() } });
    for (const _ of [0, 1]) {
      await Promise.all([api, replica].map(({ store }) => store.reportAnnouncer.announceDue()));
      await flush();
    }
    expect(subjectsFor(member)).toEqual(["Approval needed by 3 tasks", "Batch report: Tonight"]);
    expect(mailbox.mails[0]?.text).toContain(
      `"Ask 01" in shop, and "Ask 02" in shop are waiting. Each asks to reach packages.example.test:443\n${ORIGIN}/inbox`,
    );
    expect(mailbox.mails[1]?.text).toContain(
      `Answered: 6\nBlocked on you: 6\nCost: $1.50\n${ORIGIN}/report?batch=${batchId}`,
    );
  });

  test("a batch's report says first that its budget stopped it", async () => {
    team.author = await team.addPerson("member");
    const id = await team.openBatch("Tonight");
    await team.run("Cut", stopped("waiting", { code: "batchBudget", message: "Spent." }));
    await db.batch.update({ where: { id }, data: { endedAt: new Date() } });
    await store.reportAnnouncer.announceDue();
    await flush();
    expect(mailbox.mails.find(({ text }) => text.includes(id))?.text).toContain(
      "The budget stopped 1 task. Resume the batch to go on.\nNot started: 1\n",
    );
  });

  test("a follow-up in a batch tells of its own ending, and only resumed work is reported again", async () => {
    const member = await team.addPerson("member");
    team.author = member;
    const batchId = await team.openBatch("Tonight");
    const done = await team.run("Done", answered("Yes."));
    const cut = await team.run("Cut", stopped("waiting", { code: "maxSteps", message: "No more." }));
    const endBatch = async () => {
      await db.batch.update({ where: { id: batchId }, data: { endedAt: new Date() } });
      await store.reportAnnouncer.announceDue();
    };
    await endBatch();
    const followUp = await store.commands.message(done.id, "And?", member);
    await db.batch.update({ where: { id: batchId }, data: { endedAt: null } });
    await flush();
    await team.play(followUp, answered("No."));
    await endBatch();
    await flush();
    expect(subjectsFor(member)).toEqual(["Batch report: Tonight", "Answered: Done"]);
    await team.play(await store.commands.retry(cut.id, member), answered("Yes."));
    await endBatch();
    await flush();
    expect(subjectsFor(member).slice(2)).toEqual(["Batch report: Tonight"]);
  });

  test("an approval in a batch's rehearsal reaches those who can decide it", async () => {
    const [maker, colleague] = [await team.addPerson("member"), await team.addPerson("member")];
    await db.repo.update({ where: { id: team.repoId }, data: { needsOtherApprover: true } });
    const rehearsal = await store.commands.rehearse(team.repoId, maker);
    const id = await team.openBatch("Tonight");
    await db.batch.update({ where: { id }, data: { rehearsalIds: [rehearsal.id] } });
    await team.play(rehearsal, asking(forHost("a.example.test")));
    await flush();
    expect(subjectsFor(colleague)).toEqual([`Approval needed: ${rehearsal.title}`]);
  });

  test("goes only to those whom it concerns, who chose it, and who are still in the team", async () => {
    await using other = await Team.create(api);
    const people = {
      ...{ author: await team.addPerson("member"), colleague: await team.addPerson("member") },
      ...{ follower: await team.addPerson("member"), leaver: await team.addPerson("member") },
      ...{ viewer: await team.addPerson("viewer"), admin: await team.addPerson("admin") },
      ...{ muted: await team.addPerson("admin"), stranger: await other.addPerson("member") },
    };
    for (const name of ["follower", "leaver", "viewer", "stranger"] as const)
      await choose(people[name], { tasks: "all" });
    await choose(people.muted, { mutedTeams: [team.id], email: ["approval"] });
    const told = async () => {
      await flush();
      const names = Object.entries(people).flatMap(([name, person]) => subjectsFor(person).map(() => name));
      mailbox.mails.length = 0;
      return names;
    };
    team.author = people.author;
    await team.run("Ask", asking(forHost("a.example.test")));
    await store.outbox.address();
    await db.membership.deleteMany({ where: { userId: people.leaver.id } });
    expect(await told()).toEqual(["author", "follower"]);
    await team.run("End", answered("Yes."));
    expect(await told()).toEqual(["author", "follower", "viewer"]);
    await db.repo.update({ where: { id: team.repoId }, data: { needsOtherApprover: true } });
    await team.run("Ask another", asking(forHost("b.example.test")));
    expect(await told()).toEqual(["author", "colleague", "follower", "admin"]);
    const warning = { kind: "budget", key: "b", teamId: null, userId: people.colleague.id } as const;
    for (const _ of [0, 1])
      await announce(db, { ...warning, title: "Nearly spent", text: "", path: "/budgets" });
    expect(await told()).toEqual(["colleague", "admin"]);
  });

  test("quiet hours hold it back, and then one digest says what is still true", async () => {
    const member = await team.addPerson("member");
    const timeZone = "Asia/Kolkata";
    const clock = (hours: number) =>
      new Date(Date.now() + hours * 3_600_000).toLocaleTimeString("sv", { timeZone }).slice(0, 5);
    await choose(member, { quietHours: { from: clock(-1), until: clock(1), timeZone } });
    const decided = randomUUID();
    await team.run("Decided since", asking(forHost("a.example.test"), decided));
    await team.run("Finished <b>well</b>", answered("Bcc: nobody\0"));
    await team.run("Still waiting", asking(forHost("b.example.test")));
    const retried = await team.run("Retried since", stopped("failed", { code: "setup", message: "No." }));
    const limited = await team.run("Gone on since", stopped("waiting", { code: "maxSteps", message: "No." }));
    await team.play(
      await store.commands.retry(limited.id, member),
      stopped("waiting", { code: "budget", message: "Spent." }),
    );
    await team.play(await store.commands.rehearse(team.repoId, member), [
      {
        type: "rehearsal.finished",
        data: { problems: ["The push is refused."], environmentHash: "", hosts: [] },
      },
      FINISHED,
    ]);
    for (const _ of Array(8)) await flush();
    expect(mailbox.mails).toEqual([]);

    await store.approvals.decide(decided, ALLOWED);
    await store.commands.retry(retried.id, member);
    await choose(member, { quietHours: { from: clock(-2), until: clock(-1), timeZone } });
    await flush();
    expect(subjectsFor(member)).toEqual(["Approval needed: Still waiting, and 2 more"]);
    expect(mailbox.mails[0]?.html).toBe(false);
    expect(mailbox.mails[0]?.text).toMatch(/The push is refused.*Answered: Finished <b>well<\/b>/s);
    expect(mailbox.mails[0]?.text).not.toContain("since");
  });

  test("a night's report goes to the whole team once, and an empty night's to nobody", async () => {
    await using idle = await Team.create(api);
    const [viewer, idler] = [await team.addPerson("viewer"), await idle.addPerson("member")];
    const { id } = await team.run("Ask", answered("Yes."));
    const at = new Date(Date.now() - 4 * 3_600_000);
    await db.event.updateMany({ where: { taskId: id }, data: { at } });
    await db.task.update({ where: { id }, data: { createdAt: at, updatedAt: at } });
    await db.announcement.deleteMany();
    for (const each of [team, idle])
      await store.reports.setNight(each.id, { timeZone: "UTC", hour: (at.getUTCHours() + 2) % 24 });
    for (const _ of [0, 1]) {
      await store.reportAnnouncer.announceDue();
      await flush();
    }
    expect([subjectsFor(viewer), subjectsFor(idler)]).toEqual([
      [expect.stringMatching(/^Morning report: Shop/)],
      [],
    ]);
    expect((await store.reports.ofNight(team.id)).night?.isOver).toBe(true);
  });

  test("is tried again after a refusal or a lost worker, and a letter's text is sealed and then erased", async () => {
    const letter = {
      to: "invited@example.test",
      subject: "Join\r\nBcc: more@example.test",
      text: "a-secret-link",
    };
    expect(await queueLetter(db, store.secrets, letter)).toBe(true);
    expect(await storedRows(api)).not.toContain(letter.text);
    mailbox.refusals.push(451);
    await flush();
    expect((await store.mailServer.describe()).trouble).toContain("451");
    await db.notification.updateMany({ data: { dueAt: new Date(0) } });
    expect(await store.outbox.take("letter")).not.toBeNull();
    await flush();
    expect(mailbox.mails).toEqual([]);
    await db.notification.updateMany({ data: { heldUntil: new Date(0) } });
    await flush();
    expect(mailbox.mails).toMatchObject([{ recipients: [letter.to], text: "a-secret-link\n" }]);
    expect((await store.mailServer.describe()).trouble).toBeNull();
    expect(await storedRows(api)).not.toMatch(/a-secret-link|server's password/);
    expect(await db.announcement.count({ where: { sealedText: { not: null } } })).toBe(0);

    await queueLetter(db, store.secrets, letter);
    mailbox.refusals.push(550);
    await flush();
    await flush();
    expect(mailbox.mails).toHaveLength(1);
    await store.mailServer.remove();
    expect(await queueLetter(db, store.secrets, letter)).toBe(false);
  });

  test("a saved password stays with its server, and STARTTLS is never dropped", async () => {
    const { password, ...unchanged } = mailbox.settings;
    const tried = async (settings: object) => {
      expect((await api.call("PUT mail-server", settings)).text).not.toContain(password);
      return (await api.call("POST mail-server/test", { to: "admin@example.test" })).body;
    };
    expect(await tried(unchanged)).toMatchObject({ ok: true });
    expect(refusal(await api.call("PUT mail-server", { ...unchanged, host: "localhost" }))).toEqual([
      422,
      "password",
    ]);
    expect(await tried({ ...unchanged, password: "wrong" })).toMatchObject({
      ok: false,
      message: expect.stringContaining("535"),
    });
    expect(await tried({ ...mailbox.settings, security: "starttls" })).toMatchObject({ ok: false });
    expect(mailbox.mails).toHaveLength(1);
  });
});

test("a webhook is signed, follows no redirect, is tried seven times at most, and shows its secret once", async () => {
  const route = `teams/${team.id}/webhook`;
  const request = { url: `${receiver.url}/hook`, kinds: ["ending"] };
  expect(refusal(await api.call(`PUT ${route}`, request, await signInAs(api, "member", team.id)))).toEqual([
    403,
  ]);
  const { secret = "" } = (await api.call<TeamWebhook>(`PUT ${route}`, request)).body;
  const elsewhere = [await api.call(`PUT ${route}`, request), await api.call(`GET ${route}`)].map(
    ({ text }) => text,
  );
  expect([...elsewhere, await storedRows(api), ...api.logLines].join()).not.toContain(secret);

  const task = await team.run("Größe", answered("Yes."));
  await team.run("Not chosen", asking(forHost("a.example.test")));
  receiver.statuses.push(307);
  for (const _ of Array(3)) await flush();
  const data = {
    teamId: team.id,
    title: "Answered: Größe",
    text: "The agent says: Yes.",
    url: `${ORIGIN}/tasks/${task.id}`,
  };
  const event = { type: "ending", timestamp: expect.any(String), data };
  const verified = receiver.requests.map(({ path, body, headers }) => [
    ...[path, headers["webhook-id"]],
    new Webhook(secret).verify(body, headers as Record<string, string>),
  ]);
  expect(verified).toEqual(Array(2).fill(["/hook", verified[0]?.[1], event]));

  await team.run("Unheard", answered("Yes."));
  receiver.statuses.push(...Array(7).fill(500));
  for (const _ of Array(8)) await flush();
  expect((await api.call<TeamWebhook>(`GET ${route}`)).body.deliveries).toMatchObject([
    { status: "failed", attempts: 7, outcome: "It answered 500." },
    { status: "sent", attempts: 2 },
  ]);
  const renewed = await api.call<TeamWebhook>(`PUT ${route}`, { ...request, newSecret: true });
  await api.call(`POST ${route}/test`);
  const { body = "", headers } = receiver.requests.at(-1) ?? {};
  const verifiedWith = (key = "") => new Webhook(key).verify(body, headers as Record<string, string>);
  expect(verifiedWith(renewed.body.secret)).toMatchObject({ type: "test" });
  expect(() => verifiedWith(secret)).toThrow();
});

test("a webhook that fails lets other teams' go first, and its other events lose no attempt", async () => {
  await using other = await Team.create(api);
  for (const each of [team, other]) {
    await api.call(`PUT teams/${each.id}/webhook`, { url: `${receiver.url}/${each.id}`, kinds: ["ending"] });
    for (const prompt of ["One", "Two"]) await each.run(prompt, answered("Yes."));
  }
  await store.outbox.address();
  await db.notification.updateMany({ data: { dueAt: new Date(0) } });
  receiver.statuses.push(500);
  await sendDue({ store, logger, settings: SETTINGS }, "webhook", NEVER);
  expect(receiver.requests.map(({ path }) => path.slice(1))).toEqual([team.id, other.id, other.id]);
  await flush();
  expect((await api.call<TeamWebhook>(`GET teams/${team.id}/webhook`)).body.deliveries).toMatchObject([
    { status: "sent", attempts: 1 },
    { status: "sent", attempts: 2 },
  ]);
});

describe("web push", () => {
  test("is signed and encrypted for the browser, fits a push message, and ends when the browser is gone", async () => {
    const session = await signInAs(api, "admin");
    const browser = subscribe(`${receiver.url}/push`);
    await api.call("POST notifications/browsers", { name: "Firefox", ...browser.target }, session);
    const mine = async () => (await api.call<MyNotifications>("GET notifications", undefined, session)).body;
    const { pushKey } = await mine();
    const task = await team.run("Ask", answered("\u0001".repeat(5000)));
    await flush();
    expect(receiver.requests.map((request) => browser.read(request, pushKey))).toMatchObject([
      { title: "Answered: Ask", path: `/tasks/${task.id}` },
    ]);
    expect(receiver.requests[0]?.body.length).toBeLessThan(4096);
    expect(await storedRows(api)).not.toContain(browser.target.authSecret);

    receiver.statuses.push(410);
    await team.run("Ask again", answered("Yes."));
    await flush();
    expect((await mine()).browsers).toEqual([]);
  });

  test("goes to a private address only for someone who is an admin", async () => {
    const request = { name: "Firefox", ...subscribe(`${receiver.url}/push`).target };
    const member = await signInAs(api, "member", team.id);
    expect(refusal(await api.call("POST notifications/browsers", request, member))).toEqual([
      422,
      "endpoint",
    ]);
    const admin = await signInAs(api, "admin");
    const { id } = (await api.call<PushBrowser>("POST notifications/browsers", request, admin)).body;
    expect(refusal(await api.call(`POST notifications/browsers/${id}/test`, undefined, member))).toEqual([
      404,
    ]);

    const { userId } = await db.browser.findUniqueOrThrow({ where: { id } });
    await db.user.update({
      where: { id: userId },
      data: { role: "member", teams: { create: { teamId: team.id, role: "member" } } },
    });
    await team.run("Ask", answered("Yes."));
    await flush();
    expect(await db.notification.findMany({ where: { recipient: id } })).toMatchObject([
      { status: "failed" },
    ]);
    expect(receiver.requests).toEqual([]);
  });

  test("knows the browsers' push services by their exact names", () => {
    const known = [
      "https://fcm.googleapis.com/fcm/send/a",
      "https://updates.push.services.mozilla.com/wpush/v2/a",
      "https://web.push.apple.com/a",
      "https://wns2-par02p.notify.windows.com/w/?token=a",
    ];
    const unknown = [
      "http://fcm.googleapis.com/a",
      "https://fcm.googleapis.com:8443/a",
      "https://fcm.googleapis.com.example.test/a",
      "https://example.test/fcm.googleapis.com",
    ];
    expect([...known, ...unknown].filter(isPushService)).toEqual(known);
  });
});
