import { DEFAULT_TASK_LIMITS, type NewEvent, NO_USAGE, type TaskEvent } from "@nightjar/protocol";
import { PROVED_COMMIT, proofFinished } from "@nightjar/testing/proof-fixtures";
import { expect, test } from "vitest";
import { contextItems } from "../src/agent-config/context-items.ts";
import type { CallView } from "../src/task/log/entries.ts";
import { LIVE_CHARS, LiveTexts } from "../src/task/log/live-texts.ts";
import { networkOf } from "../src/task/log/network.ts";
import { placeWithRoom } from "../src/task/log/places.ts";
import { withProofsNested } from "../src/task/log/proofs.ts";
import { standingOf } from "../src/task/log/standing.ts";
import { Timeline } from "../src/task/log/timeline.ts";

const by = { id: null, name: "Admin" };
const ENVELOPE = { at: "2026-01-01T00:00:00.000Z", agentId: "root", turn: 1, version: 1 };
const OPTIONS = {
  mode: "default",
  model: "anthropic/scripted",
  limits: DEFAULT_TASK_LIMITS,
  approvalTimeoutMinutes: 60,
} as const;
const QUEUED: NewEvent = { type: "status.changed", data: { status: "queued", reason: null } };

/** The first of `events` gets seq 2. */
function logOf(...events: NewEvent[]): TaskEvent[] {
  const created: NewEvent = { type: "task.created", data: { ...OPTIONS, baseBranch: null, by } };
  return [created, ...events].map((event, index) => ({ ...ENVELOPE, ...event, seq: index + 1 }));
}

function fold(events: TaskEvent[]): Timeline {
  const timeline = new Timeline();
  timeline.add(events);
  return timeline;
}

function callsOf({ entries }: Timeline): CallView[] {
  return entries.flatMap((entry) => (entry.kind === "step" ? entry.calls : []));
}

function replied(...callIds: string[]): NewEvent {
  const blocks = callIds.map((callId) => ({ type: "toolCall" as const, callId, name: "Bash", input: "{}" }));
  return {
    type: "model.replied",
    data: { model: OPTIONS.model, readSeq: 1, blocks, stopReason: "end", usage: NO_USAGE, durationMs: 1 },
  };
}

function started(callId: string): NewEvent {
  return { type: "tool.started", data: { callId, name: "Bash", input: "{}", allowedBy: "mode" } };
}

function finished(callId: string, text: string): NewEvent {
  const todos = [{ content: text, activeForm: text, status: "pending" as const }];
  return {
    type: "tool.finished",
    data: {
      callId,
      name: "TodoWrite",
      outcome: "ok",
      text,
      details: { kind: "todos", todos },
      durationMs: 1,
    },
  };
}

function asked(callId: string): NewEvent {
  const request = { kind: "question" as const, callId, questions: [] };
  return {
    type: "approval.requested",
    data: { approvalId: "a", request, deadline: "2026-01-01T01:00:00.000Z" },
  };
}

function refused(host: string): NewEvent {
  return { type: "network.denied", data: { host, port: 443, reason: "It is not allowed." } };
}

function rewound(toSeq: number): NewEvent {
  return { type: "task.rewound", data: { toSeq, irreversible: [], by } };
}

test("a result goes to the latest call with its id, since providers reuse ids", () => {
  const log = logOf(replied("x"), finished("x", "one"), replied("x", "y"), finished("x", "two"));
  expect(callsOf(fold(log)).map(({ result }) => result?.text)).toEqual(["one", "two", undefined]);
});

test("a call that lost its worker no longer shows as running", () => {
  const timeline = fold(logOf(replied("x"), started("x")));
  expect(callsOf(timeline)).toMatchObject([{ running: true }]);
  timeline.add([{ ...ENVELOPE, ...QUEUED, seq: 4 }]);
  expect(callsOf(timeline)).toMatchObject([{ running: false }]);
});

test("steps are numbered without the rewound ones, and a second rewind can bring those back", () => {
  const steps = (log: TaskEvent[]): string[] =>
    fold(log).entries.flatMap((entry) =>
      entry.kind === "step" ? `${entry.number}${entry.rewound ? " rewound" : ""}` : [],
    );
  const once = [replied(), replied(), replied(), rewound(2), replied()];
  expect(steps(logOf(...once))).toEqual(["1", "2 rewound", "3 rewound", "2"]);
  expect(steps(logOf(...once, rewound(4), replied()))).toEqual(["1", "2", "3", "2 rewound", "4"]);
});

test("a rewind takes the to-do list back, and not the hosts that were contacted", () => {
  const contact: NewEvent = { type: "network.allowed", data: { host: "a.test", port: 443, reason: "" } };
  const log = logOf(
    replied("x"),
    finished("x", "old"),
    replied("y"),
    contact,
    finished("y", "new"),
    rewound(3),
  );
  expect(standingOf(log)).toMatchObject({ todos: [{ content: "old" }], hosts: [{ host: "a.test:443" }] });
});

test("a fork does not offer the approval that its source is waiting on", () => {
  const forked: NewEvent = { type: "task.forked", data: { taskId: "source", toSeq: 3, by } };
  expect(callsOf(fold(logOf(replied("x"), asked("x"), forked)))).toMatchObject([
    { approvals: [{ outcome: "void" }] },
  ]);
});

test("a new approval deadline moves that of a pending approval, and is the only change named", () => {
  const updated: NewEvent = { type: "task.updated", data: { ...OPTIONS, approvalTimeoutMinutes: 5, by } };
  const timeline = fold(logOf(replied("x"), asked("x"), updated));
  expect(callsOf(timeline)).toMatchObject([{ approvals: [{ deadline: "2026-01-01T00:05:00.000Z" }] }]);
  expect(timeline.entries.at(-1)).toMatchObject({ changes: ["the approval deadline to 5 minutes"] });
});

test("a run of refused connections is one entry, and an event of an unknown type is none", () => {
  const unknown = { type: "from.the.future", data: {} } as unknown as NewEvent;
  const { entries } = fold(logOf(refused("a.test"), unknown, refused("b.test"), refused("a.test")));
  expect(entries.map((entry) => entry.kind === "refusals" && [...entry.refused.keys()])).toEqual([
    ["a.test:443", "b.test:443"],
  ]);
});

test("a host adds up its connections and bytes, and a refused request leaves it allowed", () => {
  const at = { host: "a.test", port: 443 };
  const rule = { text: "*.test", layer: "repo" } as const;
  const request = { method: "POST", path: "/orders" };
  const allowed: NewEvent = { type: "network.allowed", data: { ...at, reason: "Listed.", rule } };
  const traffic: NewEvent = {
    type: "network.traffic",
    data: { hosts: [{ ...at, sentBytes: 10, receivedBytes: 200 }] },
  };
  const log = logOf(
    refused("a.test"),
    allowed,
    traffic,
    refused("::1"),
    rewound(1),
    allowed,
    { type: "network.denied", data: { ...at, reason: "No rule.", request } },
    traffic,
  );
  expect(networkOf(log).map((use) => ({ ...use, rulings: [...use.rulings.values()] }))).toMatchObject([
    {
      ...{
        host: "a.test:443",
        allowed: true,
        connections: 2,
        refusals: 2,
        sentBytes: 20,
        receivedBytes: 400,
      },
      rulings: [
        { allowed: false, count: 1 },
        { allowed: true, count: 2, rule },
        { allowed: false, request },
      ],
    },
    { host: "[::1]:443", allowed: false, connections: 0, refusals: 1, sentBytes: 0 },
  ]);
  expect(fold(logOf(allowed, traffic)).entries).toEqual([]);
});

test("the classifier's word on a call goes with the call, and its word on hosts is an entry", () => {
  const data = { callId: "x", decision: "allow", model: OPTIONS.model, usage: NO_USAGE } as const;
  const hosts = [{ host: "a.test", port: 443, private: false }];
  const timeline = fold(
    logOf(
      replied("x"),
      { type: "classifier.decided", data: { ...data, reason: "The call." } },
      { type: "classifier.decided", data: { ...data, reason: "The hosts.", hosts } },
    ),
  );
  expect(timeline.entries).toMatchObject([
    { calls: [{ classified: { reason: "The call." } }] },
    { event: { data: { reason: "The hosts." } } },
  ]);
});

test("events that come one by one give what a reload gives, and never alter an entry that was drawn", () => {
  const log = logOf(
    ...[replied("x"), started("x"), refused("a.test"), refused("b.test"), finished("x", "one")],
    ...[replied("y"), asked("y"), rewound(6), replied("y"), started("y"), QUEUED],
  );
  const timeline = new Timeline();
  const drawn = log.map((event) => {
    timeline.add([event]);
    return timeline.entries;
  });
  expect(drawn).toEqual(log.map(({ seq }) => fold(log.slice(0, seq)).entries));
});

test("streamed text outlives an event that it overtook, and ends with its own reply", () => {
  const [, earlier, own] = logOf(replied(), replied()) as [TaskEvent, TaskEvent, TaskEvent];
  const texts = new LiveTexts();
  const stream = { taskId: "t", channel: "text" as const };
  texts.add({ ...stream, afterSeq: 1, offset: 0, text: "Old" });
  texts.add({ ...stream, afterSeq: 2, offset: 0, text: "Ne" });
  texts.see(earlier);
  texts.add({ ...stream, afterSeq: 2, offset: 2, text: "w" });
  expect(texts.copy().get("text")).toBe("New");
  texts.see(own);
  expect(texts.copy().size).toBe(0);
});

test("streamed text marks what it missed, and keeps only the end of a flood", () => {
  const texts = new LiveTexts();
  const stream = { taskId: "t", channel: "setup" as const, afterSeq: 1 };
  texts.add({ ...stream, offset: 10, text: "late" });
  expect(texts.copy().get("setup")).toBe("…\nlate");
  const flood = "x".repeat(LIVE_CHARS);
  texts.add({ ...stream, offset: 14, text: flood });
  expect(texts.copy().get("setup")).toBe(`…\n${flood}`);
});

function said(text: string): NewEvent {
  return { type: "message.sent", data: { text, by } };
}

test("pushes that fail in a row are one entry, and so are waits that come round again", () => {
  const waiting = (code: string): NewEvent => ({
    type: "status.changed",
    data: { status: "waiting", reason: { code, message: code }, resumeAt: ENVELOPE.at },
  });
  const pushes = ["first", "second", "third"].flatMap((message): NewEvent[] => [
    { type: "delivery.failed", data: { message, retryAt: ENVELOPE.at } },
    waiting("delivery"),
    QUEUED,
  ]);
  const log = logOf(...pushes, waiting("repoUnreachable"), QUEUED, waiting("repoUnreachable"));
  expect(fold(log).entries).toMatchObject([
    { kind: "pushFailures", count: 3, last: { message: "third" } },
    { kind: "note", seq: log.length },
  ]);
});

test("a rewind says where it went, also when it brings a step back", () => {
  const back = (toSeq: number): NewEvent => ({ type: "task.rewound", data: { toSeq, irreversible: [], by } });
  const { entries } = fold(logOf(said("Go"), replied(), replied(), back(3), back(2), back(4)));
  const places = entries.flatMap((entry) => (entry.kind === "rewind" ? entry.place : []));
  expect(places).toEqual(["step 1", "the prompt", "step 2"]);
});

test.each<[string | undefined, NewEvent[]]>([
  [undefined, []],
  ["step 1", [replied(), replied()]],
  ["step 1", [replied(), said("a very long message"), said("go on")]],
  ["the prompt", [replied("a"), said("sent during the step"), finished("a", "done")]],
])("to make room, the rewind that is offered goes to %s", (name, events) => {
  const timeline = fold(logOf(said("The longest of them all, which has to stay"), ...events));
  expect(placeWithRoom(timeline.entries, timeline.events)?.name).toBe(name);
});

const PROVING: NewEvent = {
  type: "proof.started",
  data: { commit: PROVED_COMMIT, tree: PROVED_COMMIT, dateSeconds: 1 },
};
const SETUP: NewEvent = { type: "setup.started", data: { command: "make" } };
const CHECK: NewEvent = { type: "check.started", data: { command: "make test", on: "base", attempt: 1 } };
const RUNNING: NewEvent = { type: "status.changed", data: { status: "running", reason: null } };

test("all that a proof runs is one entry, which goes on after an approval that interrupted it", () => {
  const request = { kind: "host", callId: null, hosts: [], neededBy: "make" } as const;
  const asked: NewEvent = {
    type: "approval.requested",
    data: { approvalId: "a", request, deadline: ENVELOPE.at },
  };
  const interrupted = [SETUP, replied(), PROVING, SETUP, asked, QUEUED];
  const nested = (...events: NewEvent[]) => withProofsNested(fold(logOf(...events)).entries).slice(2);
  expect(nested(...interrupted)).toMatchObject([{ kind: "proof", running: false }, { kind: "approval" }]);
  expect(nested(...interrupted, RUNNING, PROVING, CHECK)).toMatchObject([
    { kind: "approval" },
    {
      kind: "proof",
      running: true,
      parts: [
        { kind: "setup", running: false },
        { on: "base", running: true },
      ],
    },
  ]);
  expect(nested(SETUP, replied(), PROVING, CHECK, proofFinished(), SETUP)).toMatchObject([
    { kind: "proof", running: false, result: { verdict: "verified" }, parts: [{ kind: "check" }] },
    { kind: "setup" },
  ]);
});

test("work after a proof, and a proof that was handed back, leave the last verdict behind", () => {
  const after = (...events: NewEvent[]) => standingOf(logOf(replied(), PROVING, proofFinished(), ...events));
  expect(
    [after(), after(replied()), after(PROVING, proofFinished({ handedBack: true }))].map(
      (each) => each.hasWorkedSinceProof,
    ),
  ).toEqual([false, true, true]);
});

test("a new base is told of once, whoever merged it", () => {
  const moved = (isOnBranch: boolean): NewEvent => ({
    type: "base.updated",
    data: { baseCommit: PROVED_COMMIT, baselineTree: PROVED_COMMIT, isOnBranch },
  });
  const merged: NewEvent = { type: "update.merged", data: { summary: "Merged main.", conflicts: [] } };
  expect(fold(logOf(moved(false), merged, moved(true))).entries).toMatchObject([
    { event: { type: "update.merged" } },
    { event: { type: "base.updated" } },
  ]);
});

const as = (agentId: string, event: NewEvent): NewEvent => ({ ...event, agentId });

function delegated(parentId: string, callId: string, agentId: string): NewEvent {
  const job = { type: "Explore", description: agentId, prompt: "Look", system: "", disallowedTools: [] };
  const data = { ...job, parentId, callId, readOnly: true, skipsInstructions: true };
  return { type: "subagent.started", agentId, data };
}

test("subagents' steps, approvals and hooks hang on the calls that started them, whatever ids they share", () => {
  const approvalId = "00000000-0000-7000-8000-000000000000";
  const request = { kind: "plan", callId: "x", plan: "" } as const;
  const run = {
    key: "k",
    event: "PreToolUse",
    kind: "command",
    label: "gate",
    file: null,
    callId: "x",
  } as const;
  const events = logOf(
    ...[
      replied("x", "y"),
      started("x"),
      delegated("root", "x", "a"),
      started("y"),
      delegated("root", "y", "b"),
    ],
    ...[as("a", replied("x")), as("b", replied("x")), as("a", started("x")), delegated("a", "x", "deep")],
    as("deep", replied("x")),
    as("deep", { type: "approval.requested", data: { approvalId, request, deadline: ENVELOPE.at } }),
    as("b", { type: "hook.started", data: run }),
    as("b", {
      type: "hook.finished",
      data: { ...run, outcome: "ok", output: "", effect: {}, durationMs: 7 },
    }),
    as("b", finished("x", "b's own")),
    finished("y", "b's summary"),
    { type: "status.changed", data: { status: "waiting", reason: { code: "approval", message: "" } } },
    { type: "approval.decided", data: { approvalId, decision: "allow", scope: "once", expired: false, by } },
    { type: "status.changed", data: { status: "running", reason: null } },
    { type: "status.changed", data: { status: "cancelled", reason: null } },
  );
  const holding = (...calls: object[]) => ({ entries: [{ number: 1, calls }] });
  const timeline = fold(events.slice(0, -1));
  expect(timeline).toMatchObject(
    holding(
      {
        running: true,
        subagent: holding({
          running: true,
          subagent: holding({ approvals: [{ outcome: { decision: "allow" } }] }),
        }),
      },
      {
        running: false,
        result: { text: "b's summary" },
        subagent: holding({
          result: { text: "b's own" },
          hooks: [{ running: false, result: { durationMs: 7 } }],
        }),
      },
    ),
  );
  expect(timeline.progress?.steps).toBe(4);
  timeline.add(events.slice(-1));
  const stopped = { running: false, subagent: { isOpen: false } };
  expect(callsOf(timeline)[0]).toMatchObject({ ...stopped, subagent: holding(stopped) });
});

test("one agent's reply does not end another's stream", () => {
  const live = new LiveTexts();
  const chunk = { taskId: "t", channel: "text", afterSeq: 1, offset: 0 } as const;
  for (const agentId of [undefined, "a", "b"]) live.add({ ...chunk, agentId, text: agentId ?? "root" });
  for (const event of logOf(as("a", replied()))) live.see(event);
  expect([...live.copy().values()]).toEqual(["root", "b"]);
});

test("the context lists a dead server once, as failed, and an admin's hook that has run", () => {
  const server = { kind: "mcp", name: "db", source: ".mcp.json", tokens: 0 } as const;
  const log = logOf(
    { type: "config.loaded", data: { items: [{ ...server, status: "onDemand", notes: [] }] } },
    { type: "mcp.failed", data: { server: "db", transport: "stdio", message: "It exited." } },
    { type: "config.added", data: { items: [{ ...server, status: "skipped", notes: ["It exited."] }] } },
    { type: "hook.started", data: { key: "a", event: "Stop", kind: "http", label: "Audit", file: null } },
  );
  expect(contextItems(log)).toMatchObject([
    { name: "db", hasFailed: true, notes: ["It exited."] },
    { name: "Stop: Audit", notes: ["Added by an admin."] },
  ]);
  expect(fold(log).entries.map(({ seq }) => seq)).toEqual([3, 5]);
});
