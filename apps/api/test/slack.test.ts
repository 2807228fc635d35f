import { randomUUID } from "node:crypto";
import type { ApprovalRequest, NewEvent, Role, Task } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import type { Lease } from "@nightjar/store";
import { startCompanyProxy } from "@nightjar/testing/network";
import { type BotMessage, SlackMock, signedRequest } from "@nightjar/testing/slack";
import { getGlobalDispatcher, ProxyAgent, setGlobalDispatcher } from "undici";
import { afterAll, describe, expect, test, vi } from "vitest";
import {
  addRepo,
  COMMAND,
  createInstallation,
  FINISHED,
  notices,
  refusal,
  runTask,
  signInAs,
  storedRows,
  TOKEN,
} from "./harness.ts";

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const slack = stack.use(await SlackMock.start());
const installation = stack.use(await createInstallation());
const [api, twin] = [await installation.addApi(), await installation.addApi()];
const admin = new NightjarClient({ baseUrl: api.url, token: TOKEN });
const { db } = api.store;
const repo = await addRepo(api);
const otherTeam = await admin.people.createTeam({ name: "Others" });
const WEBHOOK = `${api.url}/api/v1/slack/webhook`;
const PIXEL = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");

function eventually<Value>(read: () => Value | undefined | Promise<Value | undefined>): Promise<Value> {
  const found = async () => (await read()) ?? Promise.reject(new Error(`Not there: ${read}`));
  return vi.waitFor(found, { timeout: 60_000, interval: 20 });
}

/** What the bot tells that user, and nobody else, about what they do. */
async function answerTo(user: string, deed: () => Promise<unknown>): Promise<BotMessage> {
  const before = slack.whispersTo(user).length;
  await deed();
  return eventually(() => slack.whispersTo(user)[before]);
}

async function told(user: string, words: string, fields?: object): Promise<string> {
  return (await answerTo(user, () => slack.mention(user, words, fields))).words;
}

async function toldOnClick(user: string, ...click: [BotMessage, string, object?, object?]): Promise<string> {
  return (await answerTo(user, () => slack.click(user, ...click))).words;
}

async function offerFor(user: string): Promise<{ token: string }> {
  const { links } = await answerTo(user, () => slack.mention(user, "repo:shop Fix it"));
  return { token: links[0]?.split("/link-slack#token=")[1] ?? "" };
}

async function linkAs(user: string, role: Role, teamId?: string): Promise<NightjarClient> {
  const person = new NightjarClient({ baseUrl: api.url, headers: await signInAs(api, role, teamId) });
  await person.slack.linkSlack(await offerFor(user));
  return person;
}

function posted(ts: string, words: string): Promise<BotMessage> {
  return eventually(() => slack.workspace.thread(ts).find((message) => message.words.includes(words)));
}

async function start(
  words = "repo:shop Fix the cart",
  fields?: object,
): Promise<{ ts: string; task: Task; lease: Lease }> {
  const ts = await slack.mention("UMEMBER", words, fields);
  const task = await admin.getTask((await posted(ts, "Queued")).links[0]?.split("/").at(-1) ?? "");
  return {
    ts,
    task,
    lease: await eventually(async () => (await api.store.acquireLease(task.id, 600_000)) ?? undefined),
  };
}

async function ask(
  { ts, lease }: { ts: string; lease: Lease },
  request: ApprovalRequest,
): Promise<{ approvalId: string; message: BotMessage }> {
  const [approvalId, before] = [randomUUID(), slack.workspace.thread(ts).length];
  const deadline = new Date(Date.now() + 3_600_000).toISOString();
  await lease.append([{ type: "approval.requested", data: { approvalId, request, deadline } }]);
  return { approvalId, message: await eventually(() => slack.workspace.thread(ts)[before]) };
}

function decided(approvalId: string): Promise<unknown> {
  return eventually(async () => (await admin.getApproval(approvalId)).decision ?? undefined);
}

/** Every job is done, and the thread shows all of its task's log. */
async function settled(taskId: string): Promise<void> {
  const { lastSeq: seq } = await admin.getTask(taskId);
  await expect.poll(() => db.slackThread.count({ where: { taskId, seq, holder: null } })).toBe(1);
  await expect.poll(() => db.slackJob.count({ where: { runAt: { not: null } } })).toBe(0);
}

function ending(summary: string): NewEvent[] {
  return [{ type: "turn.finished", data: { summary, verdict: "verified" } }, FINISHED];
}

describe("setting up", () => {
  test("refuses tokens that would not work, and stores nothing", async () => {
    const before = await storedRows(api);
    const refused = async (changes: object) =>
      refusal(await api.call("PUT slack/connection", { ...slack.settings("socket"), ...changes }));
    expect(await refused({ apiUrl: undefined })).toEqual([400, "apiUrl"]);
    expect(await refused({ botToken: "xoxp-a-user" })).toEqual([400, "botToken"]);
    expect(await refused({ botToken: "xoxb-wrong" })).toEqual([422, "botToken"]);
    expect(await refused({ appToken: "xapp-wrong" })).toEqual([422, "appToken"]);
    expect(await refused({ appToken: undefined })).toEqual([422, "appToken"]);
    expect(await refused({ apiUrl: `${api.url}/api/` })).toEqual([422, "apiUrl"]);
    const scope = slack.scopes.pop() ?? "";
    await expect(admin.slack.connectSlack(slack.settings("socket"))).rejects.toThrow(`no scope ${scope}`);
    slack.scopes.push(scope);
    expect(await storedRows(api)).toBe(before);
    expect((await fetch(WEBHOOK, signedRequest(slack.mentionOf("UMEMBER", "Hello")))).status).toBe(404);
  });

  test("calls and sockets take the process's proxy, and each API opens a socket again when Slack closes it", async () => {
    const [web, socket] = [`localhost:${slack.port}`, `127.0.0.1:${slack.port}`];
    const sites = { [web]: slack.port, [socket]: slack.port };
    using proxy = await startCompanyProxy({ sites, tunnelsAnywhere: true });
    using undo = new DisposableStack();
    undo.adopt(getGlobalDispatcher(), setGlobalDispatcher);
    setGlobalDispatcher(new ProxyAgent({ uri: `http://127.0.0.1:${proxy.port}`, proxyTunnel: true }));
    const settings = { ...slack.settings("socket"), apiUrl: `http://${web}/api/` };
    const { text } = await api.call("PUT slack/connection", {
      ...settings,
      botToken: ` ${settings.botToken}\n`,
    });
    await expect.poll(() => slack.openSockets).toBe(2);
    expect(new Set(proxy.asked)).toEqual(new Set([`CONNECT ${web}`, `CONNECT ${socket}`]));
    undo.dispose();

    const state = async () => (await admin.slack.getSlackSettings()).connection;
    await expect.poll(state).toMatchObject({ workspace: "Example", state: "connected", trouble: null });
    for (const _ of [api, twin]) slack.failNext("apps.connections.open", "lostAnswer");
    slack.refreshSockets();
    await expect.poll(state).toMatchObject({ state: "failing", trouble: expect.stringContaining("reached") });
    await expect.poll(() => slack.openSockets).toBe(2);
    await expect.poll(state).toMatchObject({ state: "connected" });
    expect([text, await storedRows(api), ...api.logLines].join()).not.toMatch(/xoxb-for|xapp-for/);
  });

  test("a link works once, in time, and only for someone who is signed in", async () => {
    const person = new NightjarClient({ baseUrl: api.url, headers: await signInAs(api, "member") }).slack;
    const stale = await offerFor("UNEW");
    await db.slackLinkOffer.updateMany({ data: { expiresAt: new Date() } });
    await expect(person.linkSlack(stale)).rejects.toThrow("has expired");
    const [offer, spare] = [await offerFor("UNEW"), await offerFor("UNEW")];
    expect(await storedRows(api)).not.toContain(offer.token);
    await expect(admin.slack.linkSlack(offer)).rejects.toMatchObject({ status: 403 });
    expect(await person.readSlackOffer(offer)).toEqual({ id: "UNEW", name: "Slack NEW", handle: "new" });
    await person.linkSlack(offer);
    for (const used of [offer, spare]) await expect(person.linkSlack(used)).rejects.toThrow("was used");
    expect(await told("UNEW", "help")).toContain("You are linked to member.");
    await person.unlinkSlack();
    expect(await told("UNEW", "repo:shop Fix it")).toContain("Link your account");

    expect([await db.task.count(), slack.workspace.messages.filter(({ onlyFor }) => !onlyFor)]).toEqual([
      0,
      [],
    ]);
    const entries = await db.auditEntry.findMany({
      where: { actorName: "member", action: { endsWith: "Slack" } },
    });
    expect(entries.map(({ action, changes }) => [action, changes]).sort()).toEqual([
      ["linkSlack", [{ field: "slackUser", from: null, to: "@new (UNEW)" }]],
      ["unlinkSlack", [{ field: "slackUser", from: "@new (UNEW)", to: null }]],
    ]);
  });
});

describe("with signed requests", () => {
  let member: NightjarClient;

  test("only what Slack signed lately is taken", async () => {
    await admin.slack.connectSlack(slack.settings("http"));
    await expect.poll(() => slack.openSockets).toBe(0);
    const check = { type: "url_verification", challenge: "echo" } as const;
    const send = (request: RequestInit) => fetch(WEBHOOK, request);
    const good = signedRequest(check);
    const bad = [
      { ...good, body: `${good.body} ` },
      { ...good, headers: {} },
      signedRequest(check, Date.now() - 310_000),
    ];
    for (const request of bad) expect((await send(request)).status).toBe(401);
    expect(await (await send(good)).json()).toEqual({ challenge: "echo" });
    expect((await admin.slack.getSlackSettings()).connection?.state).toBe("connected");
    slack.requestUrl = WEBHOOK;
    member = await linkAs("UMEMBER", "member");
    await Promise.all([linkAs("UVIEWER", "viewer"), linkAs("USTRANGER", "member", otherTeam.id)]);
  });

  test("a mention that is refused says why, to its writer alone", async () => {
    await api.store.models.create({ name: "anthropic/theirs", teamIds: [otherTeam.id] });
    expect(await told("UMEMBER", "Fix it")).toMatch(/Start the message with repo:NAME. You can name: shop/);
    await admin.slack.setSlackChannel("CSHOP", { repoId: repo.id });
    expect(await told("UVIEWER", "Fix it")).toContain("A viewer can only look");
    expect(await told("USTRANGER", "Fix it")).toMatch(/^No repo of yours.* Your teams have no repos.$/);
    expect(await told("USTRANGER", "repo:shop Fix it")).toContain("no repo called shop");
    expect(await told("UMEMBER", "model:anthropic/theirs Fix it")).toContain("that this team may use");
    expect(await told("UMEMBER", "mode:bypassPermissions Fix it")).toContain("an admin must first allow");
    expect(await told("UMEMBER", "mode:fast Fix it")).toMatch(/^mode: /);
    expect(await told("UMEMBER", "repo:shop")).toBe("prompt: must not be empty.");
    expect(await told("UMEMBER", "Fix \0 it")).toContain("NUL");
    const shared = { ...slack.mentionOf("UMEMBER", "Fix it"), is_ext_shared_channel: true };
    expect((await answerTo("UMEMBER", () => slack.deliver(shared))).words).toContain("Another organization");
    slack.workspace.outsiders.add("UOUTSIDE");
    expect(await told("UOUTSIDE", "link")).toMatch(/^Only people of the organization/);
    expect(await db.slackLinkOffer.count({ where: { slackUserId: "UOUTSIDE" } })).toBe(0);
    expect(await db.task.count()).toBe(0);
  });

  test("a message with a file that cannot be attached does nothing, and the token stays with Slack", async () => {
    const good = slack.addFile("good.txt", "Fine");
    const at = (url: string) => slack.addFile("plan.doc", "Plan", { url_private_download: url });
    const toldOf = (...files: object[]) => told("UMEMBER", "Fix this", { files: [good, ...files] });
    expect(await toldOf({ id: "FGONE" })).toContain("file_not_found");
    expect(await toldOf(at(`http://localhost:${slack.port}/files/elsewhere`))).toContain(
      "plan.doc is not a file",
    );
    expect(slack.calls).not.toContain("/files/elsewhere");
    expect(await toldOf(at(`http://127.0.0.1:${slack.port}/files/closed`))).toContain("not handed over");
    expect(await toldOf(slack.addFile("a.mov", "a", { size: 21 << 20 }))).toContain(
      "a.mov is over the limit of 20 MiB",
    );
    expect(await toldOf(slack.addFile("b.mov", Buffer.alloc(21 << 20), { size: 1 }))).toContain(
      "b.mov is over",
    );
    expect(await toldOf(...Array(10).fill(good))).toContain("may have 10 files");
    expect(await told("UMEMBER", "", { files: [good] })).toContain("Say what to do");
    expect([await db.task.count(), await db.upload.count()]).toEqual([0, 0]);
  });

  test("a mention that comes to two APIs, and again, starts one task. Bots and edits start none", async () => {
    await slack.mention("UMEMBER", "From a bot", { bot_id: "B1" });
    const edited = { user: "UMEMBER" };
    expect(await told("UMEMBER", "Edited", { edited })).toContain("Edits are not read");
    const message = { user: "UMEMBER", ts: slack.workspace.nextTs(), text: "Edited", edited };
    const change = {
      type: "message",
      subtype: "message_changed",
      channel_type: "im",
      user: undefined,
      message,
    };
    expect(await told("UMEMBER", "", change)).toContain("Edits are not read");
    await slack.mention("UMEMBER", "Not to the app", { type: "message", channel_type: "channel" });
    const mention = slack.mentionOf("UMEMBER", "Make a &lt; b in <http://setup.py|setup.py>");
    const sent = [api, twin, api].map(({ url }) =>
      fetch(`${url}/api/v1/slack/webhook`, signedRequest(mention)),
    );
    expect((await Promise.all(sent)).map(({ status }) => status)).toEqual([200, 200, 200]);
    await posted(mention.event.ts, "Queued");
    await slack.deliver(mention);
    const { items } = await admin.listTasks();
    await settled(items[0]?.id ?? "");
    expect((await admin.listTasks()).items).toMatchObject([
      { title: "Make a < b in setup.py", repoId: repo.id, createdBy: { id: (await member.me()).id } },
    ]);
    expect(slack.workspace.thread(mention.event.ts)).toHaveLength(1);

    const direct = { type: "message", channel_type: "im", channel: "DMEMBER", text: "repo:shop Tidy up" };
    expect((await posted(await slack.mention("UMEMBER", "", direct), "Tidy up")).channel).toBe("DMEMBER");
  });

  test("files come with a prompt and a follow-up, and a reply with no mention gets one hint", async () => {
    const { ts, task } = await start("Match this", { files: [slack.addFile("shot.gif", PIXEL)] });
    const plain = { type: "message", channel_type: "channel", thread_ts: ts };
    const aside = { ...plain, text: "Looks odd" };
    const [jobs, whispers] = [await db.slackJob.count(), slack.whispersTo("UMEMBER").length];
    await slack.mention("UMEMBER", "", { ...aside, thread_ts: "1.1" });
    await slack.mention("UMEMBER", "Comes as a mention too", plain);
    expect(await db.slackJob.count()).toBe(jobs);
    expect(await told("UMEMBER", "", aside)).toContain("only if it mentions @nightjar");
    for (const user of ["UMEMBER", "UUNLINKED"]) await slack.mention(user, "", aside);
    slack.failNext("files.info", { error: "internal_error" });
    await slack.mention("UMEMBER", "And this", { thread_ts: ts, files: [slack.addFile("a.log", "Line")] });

    const sent = async () => {
      const events = await db.event.findMany({
        where: { taskId: task.id, type: "message.sent" },
        orderBy: { seq: "asc" },
      });
      return events.map(({ data }) => JSON.parse(data));
    };
    await expect.poll(sent).toMatchObject([
      { text: "Match this", attachments: [{ name: "shot.gif", imageType: "image/gif" }] },
      { text: "And this", attachments: [{ name: "a.log", imageType: null }] },
    ]);
    const log = await admin.attachments.getAttachment(task.id, (await sent())[1].attachments[0].id);
    expect(await log.text()).toBe("Line");
    await expect.poll(() => db.slackJob.count({ where: { runAt: { not: null } } })).toBe(0);
    expect([slack.whispersTo("UMEMBER").length, slack.whispersTo("UUNLINKED")]).toEqual([whispers + 1, []]);
  });

  test("a private host needs an admin, a removed person is nobody, and refused blocks leave a headline", async () => {
    const run = await start();
    const hosts = [{ host: "db.example.test", port: 5432, private: true }];
    const { message } = await ask(run, { kind: "host", callId: null, neededBy: "psql", hosts });
    const leaver = await linkAs("ULEAVER", "member");
    expect(await toldOnClick("ULEAVER", message, "Allow for this task")).toContain("Only an admin");
    await admin.people.removePerson((await leaver.me()).id ?? "");
    expect(await toldOnClick("ULEAVER", message, "Deny")).toContain("Link your account");

    await settled(run.task.id);
    slack.failNext("chat.postMessage", { error: "msg_blocks_too_long" });
    expect((await ask(run, COMMAND)).message.words).toMatch(
      /^Run this command\? · Open the task\nSlack would not/,
    );
  });

  test("a click counts with the rights of that moment, and the first decision wins", async () => {
    const run = await start();
    const { approvalId, message } = await ask(run, COMMAND);
    const asShown = structuredClone(message);
    expect(message.words).toMatch(
      /make ⟨U\+0000⟩\n.*adds Bash\(make:\*\)\n\[Allow once\] \[Allow for this task\] \[Deny\]$/s,
    );
    expect(await toldOnClick("UNOBODY", message, "Allow once")).toContain("Link your account");
    expect(await toldOnClick("UVIEWER", message, "Deny")).toContain("A viewer can only look");
    expect(await toldOnClick("USTRANGER", message, "Deny")).toContain("a team that you are not in");
    const progress = await posted(run.ts, "Working");
    expect(await toldOnClick("UVIEWER", progress, "Cancel task")).toContain("A viewer can only look");
    expect(await told("UVIEWER", "Also this", { thread_ts: run.ts })).toContain("A viewer can only look");
    await admin.updateRepo(repo.id, { needsOtherApprover: true });
    expect(await toldOnClick("UMEMBER", message, "Allow once")).toContain("needs someone else");
    await db.membership.updateMany({ where: { role: "viewer" }, data: { role: "member" } });
    await slack.click("UVIEWER", message, "Allow for this task");
    expect(await decided(approvalId)).toMatchObject({
      decision: "allow",
      scope: "task",
      by: { name: "viewer" },
    });
    await admin.updateRepo(repo.id, { needsOtherApprover: false });

    await expect.poll(() => message.words).toMatch(/Allowed for this task by viewer$/);
    expect(await toldOnClick("UMEMBER", asShown, "Deny")).toBe("viewer had already allowed it.");
    await slack.click("UMEMBER", progress, "Cancel task");
    const audited = async () =>
      (await admin.insights.listAudit({ targetId: run.task.id })).items.map((each) => [
        each.action,
        each.actor.name,
        each.tokenId,
        each.changes.find(({ field }) => field === "via")?.to,
      ]);
    await expect.poll(audited).toEqual([
      ["cancelTask", "member", null, "Slack"],
      ["allowApproval", "viewer", null, "Slack"],
      ["createTask", "member", null, "Slack"],
    ]);
  });

  test("a command that is not shown whole cannot be allowed, and a decision made elsewhere shows", async () => {
    const command = `echo ${"a".repeat(3000)}; rm -r src`;
    const { approvalId, message } = await ask(await start(), {
      ...COMMAND,
      preview: { kind: "command", command, cwd: "/workspace" },
    } as ApprovalRequest);
    expect(message.words).toMatch(/only the start of it.*\n\[Deny\]$/s);
    expect(await toldOnClick("UMEMBER", message, "Deny", {}, { action_id: "allow" })).toContain(
      "cannot be decided",
    );
    await admin.decideApproval(approvalId, { decision: "deny", note: "<!channel> no" });
    await expect.poll(() => message.words).toMatch(/Denied by Admin token: <!channel> no$/);
    const denials = (q?: string) => admin.insights.listAudit({ action: "denyApproval", q });
    expect([(await denials()).items.length, (await denials("slack")).items]).toEqual([1, []]);
  });

  test("questions are answered, and a plan is sent back with a note and then approved", async () => {
    const run = await start("mode:plan Add a database");
    const options = ["Postgres", "SQLite"].map((label) => ({ label, description: "" }));
    const questions = [{ question: "Which?", header: "Database", options, multiSelect: true }];
    const question = await ask(run, { kind: "question", callId: "a", questions });
    expect(await toldOnClick("UMEMBER", question.message, "Answer")).toContain('no answer to "Which?"');
    await slack.click("UMEMBER", question.message, "Answer", {
      "choice.0": { "choice.0": { type: "checkboxes", selected_options: [{ value: "1" }] } },
      "own.0": { "own.0": { type: "plain_text_input", value: "in memory" } },
    });
    expect(await decided(question.approvalId)).toMatchObject({ answers: { "Which?": "SQLite, in memory" } });

    const first = await ask(run, { kind: "plan", callId: "b", plan: "Drop it all" });
    await slack.click("UMEMBER", first.message, "Deny", { note: { note: { value: "Keep the data" } } });
    expect(await decided(first.approvalId)).toMatchObject({ decision: "deny", note: "Keep the data" });
    const second = await ask(run, { kind: "plan", callId: "c", plan: "Migrate it" });
    await slack.click("UMEMBER", second.message, "Approve, and ask for each edit", {
      note: { note: { value: null } },
    });
    await expect.poll(async () => (await admin.getTask(run.task.id)).mode).toBe("default");
  });

  test("a result is posted once, through a rest and a lost answer, and gains its pull request", async () => {
    const { ts, task, lease } = await start();
    await settled(task.id);
    slack.failNext("chat.postMessage", { retryAfter: 3600 });
    slack.failNext("chat.postMessage", "lostAnswer");
    await lease.append([...notices(20), ...ending("Done, <!everyone>.")]);
    const makeDueAfter = async (failures: number) => {
      const due = { where: { taskId: task.id, failures, holder: null }, data: { dueAt: new Date() } };
      await expect.poll(() => db.slackThread.updateMany(due)).toEqual({ count: 1 });
    };
    await makeDueAfter(1);
    const { pausedUntil } = await db.slackConnection.findFirstOrThrow();
    expect(pausedUntil.getTime()).toBeGreaterThan(Date.now() + 3_000_000);
    expect(await twin.store.slack.threads.take()).toBeNull();
    const calls = slack.calls.length;
    await slack.mention("UMEMBER", "help");
    await expect.poll(() => db.slackJob.count({ where: { lane: null, runAt: { not: null } } })).toBe(1);
    expect([await twin.store.slack.jobs.take("reply"), slack.calls.length]).toEqual([null, calls]);
    await db.slackConnection.updateMany({ data: { pausedUntil: new Date(0) } });
    await settled(task.id);

    const url = "https://git.example.test/team/shop/pulls/7";
    await api.store.forgeLinks.noteState(task.id, { number: 7, url, state: "open", draft: false });
    expect((await posted(ts, "Pull request #7 (open)")).links).toContain(url);
    expect(slack.workspace.thread(ts).map(({ words }) => words)).toEqual([
      "Ended · Fix the cart\nshop",
      "Finished: Verified · Open the task\nPull request #7 (open)\nThe agent's own account\nDone, <!everyone>.",
    ]);
  });

  test("what happens while no API runs is posted later, past a hold that was left and a message that is gone", async () => {
    const { ts, task, lease } = await start();
    await settled(task.id);
    const unthreaded = await runTask(api);
    await Promise.all([api.stop(), twin.stop()]);
    await unthreaded.lease.append(ending("Nobody is told."));
    await lease.append([...ending("Done meanwhile."), { type: "task.restored", data: {} }, FINISHED]);
    await db.slackThread.update({ where: { taskId: task.id }, data: { holder: "an API that died" } });
    slack.workspace.messages.splice(slack.workspace.messages.indexOf(await posted(ts, "Working")), 1);
    const next = await installation.addApi();
    await expect.poll(() => db.slackThread.count({ where: { taskId: task.id, holder: null } })).toBe(1);
    expect(slack.workspace.thread(ts).map(({ words }) => words)).toEqual([
      expect.stringContaining("Done meanwhile."),
    ]);
    expect(slack.workspace.messages.filter(({ words }) => words.includes("Nobody is told"))).toEqual([]);

    await db.task.update({ where: { id: task.id }, data: { teamId: otherTeam.id } });
    await next.call(`POST tasks/${task.id}/messages`, { text: "For the other team" });
    expect(await next.store.slack.threads.revisit({ channelId: "CSHOP", threadTs: ts })).toBeUndefined();
    expect((await next.store.slack.threads.take())?.taskId).not.toBe(task.id);

    slack.workspace.id = "TANOTHER";
    await next.call("PUT slack/connection", slack.settings("http"));
    expect([await db.slackLink.count(), await db.slackThread.count(), await db.slackChannel.count()]).toEqual(
      [0, 0, 0],
    );
  });
});
