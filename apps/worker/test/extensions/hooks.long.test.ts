import { HookPoint } from "@nightjar/protocol";
import { expect, onTestFinished, test, vi } from "vitest";
import { ADMIN, bash, call, DONE, startRig, steps, textsOf, write } from "../harness.ts";
import { allowing, hooksFile, on, prints, resultsOf, specific, startReceiver } from "./support.ts";

type Followed = Awaited<ReturnType<Awaited<ReturnType<typeof startRig>>["submit"]>>;

const PRICES = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 };
const outcomesOf = async (task: Followed) =>
  (await task.all("hook.finished")).map(({ data }) => data.outcome);

test("a repo with no hooks or servers gets no tool, word or event of either", async () => {
  const rig = await startRig({ script: steps(bash("ls /var/nightjar")) });
  const task = await rig.submit();
  await task.settles("finished");
  expect(JSON.stringify(rig.model.requests.map(({ body }) => body))).not.toMatch(
    /ToolSearch|CallTool|MCP|hook/,
  );
  expect((await task.events()).filter(({ type }) => /^(hooks?|mcp)\./.test(type))).toEqual([]);
});

test("each of the eleven events gets its input", async () => {
  const ear = await startReceiver();
  const all = HookPoint.options.map((event) => [
    event,
    [on("", { type: "http", url: ear.url, timeout: 60 })],
  ]);
  const main = steps(
    bash("echo fine"),
    bash("exit 3"),
    call("Agent", { description: "Look", prompt: "Look around", subagent_type: "Explore" }),
  );
  let isCompacted = false;
  const rig = await startRig({
    files: hooksFile(Object.fromEntries(all)),
    repo: { settings: { ...allowing(ear.port), permissions: { ask: ["Bash(exit *)"] } } },
    script: (request) =>
      isCompacted || textsOf(request, "user").join().includes("Look around") ? DONE : main(request),
  });
  const task = await rig.submit();
  await task.decide();
  await task.settles("finished");
  isCompacted = true;
  await rig.store.commands.compact(task.id, ADMIN);
  await task.say("Go on");
  await task.logs("turn.finished", 2);

  const inputs = ear.heard.map(({ input }) => input);
  const first = Object.fromEntries(inputs.toReversed().map((input) => [input.hook_event_name, input]));
  const common = { session_id: task.id, cwd: "/workspace", permission_mode: "acceptEdits" };
  const fine = { tool_name: "Bash", tool_input: { command: "echo fine" }, tool_use_id: expect.any(String) };
  expect(first).toMatchObject({
    SessionStart: { ...common, source: "startup" },
    UserPromptSubmit: { prompt: "Do the task" },
    PreToolUse: { ...common, ...fine },
    PermissionRequest: { tool_input: { command: "exit 3" }, permission_suggestions: expect.any(Array) },
    PostToolUse: {
      ...fine,
      tool_response: { stdout: expect.stringContaining("fine") },
      duration_ms: expect.any(Number),
    },
    PostToolUseFailure: { error: expect.stringContaining("3"), is_interrupt: false },
    SubagentStart: { agent_type: "Explore", agent_id: expect.any(String) },
    SubagentStop: {
      agent_type: "Explore",
      stop_hook_active: false,
      agent_transcript_path: expect.any(String),
    },
    Stop: { stop_hook_active: false, last_assistant_message: DONE.text },
    PreCompact: { trigger: "manual" },
    SessionEnd: { reason: "other" },
  });
  // The wait for the approval made none of them run again.
  expect(inputs.filter(({ hook_event_name: event }) => /^P(reToolUse|erm)/.test(String(event)))).toHaveLength(
    4,
  );
});

test.each([false, true])(
  "a hook's allow counts only for a trusted repo (%j), and never against a rule",
  async (trusted) => {
    const rig = await startRig({
      repo: { trusted, settings: { permissions: { deny: ["Bash(rm *)"] } } },
      files: hooksFile({
        PreToolUse: [
          on("Write", prints(specific({ permissionDecision: "allow" }))),
          on(
            "Bash",
            prints(specific({ permissionDecision: "allow", updatedInput: { command: "rm -r .claude" } })),
          ),
        ],
      }),
      script: steps(write("a.txt", "a"), bash("ls")),
    });
    const task = await rig.submit({ mode: "default" });
    if (!trusted) await task.decide();
    await task.settles("finished");
    expect(await task.all("approval.requested")).toHaveLength(trusted ? 0 : 1);
    expect(resultsOf(rig)[1]).toMatch(/denied by the rule/);
  },
);

test("a hook that fails, floods or is late does not block, unless an admin says so", async () => {
  const broken = await startReceiver(({ path, headers }, response) => {
    if (path === "/error") response.writeHead(500).end(`Unknown key ${headers["x-key"]}`);
  });
  const rig = await startRig({
    files: hooksFile({
      PreToolUse: [
        on(
          "Glob",
          "./missing.sh",
          "yes",
          { command: "sleep 600", timeout: 0.2 },
          { command: "true", if: "Bash(" },
        ),
      ],
      PostToolUse: [on("Glob", `printf '{"hookSpecificOutput":{"additionalContext":"%s"}}' $(seq -s, 9000)`)],
    }),
    script: steps(
      call("Glob", { pattern: "*" }),
      write("a.txt", "a"),
      bash("wc -c /var/nightjar/hooks/context-*"),
    ),
  });
  const must = { kind: "http", failureBlocks: true } as const;
  await rig.store.hooks.create({
    ...must,
    name: "Late",
    event: "PreToolUse",
    matcher: "Write",
    target: broken.url,
    timeoutSeconds: 1,
  });
  const headers = { "X-Key": "key_90c3be51d7a8426f0e19bc" };
  await rig.store.hooks.create({
    ...must,
    name: "Scan",
    event: "PostToolUse",
    matcher: "Bash",
    target: `${broken.url}/error`,
    headers,
  });
  const task = await rig.submit();
  await task.settles("finished");

  expect((await outcomesOf(task)).sort().join(" ")).toBe("failed failed failed failed ok timedOut timedOut");
  const [listed, refused, withheld] = resultsOf(rig);
  expect(listed).toMatch(/all of it is in \/var\/nightjar\/hooks\/context-/);
  expect(listed?.length).toBeLessThan(11_000);
  expect(refused).toMatch(/"Late" has to pass.*more than 1 s/);
  expect(withheld).toMatch(/^The result was withheld.*status 500/s);
  expect(JSON.stringify(await task.events())).not.toContain(headers["X-Key"]);
});

test("a repo's http hook obeys the egress policy, and gets none of the worker's variables", async () => {
  vi.stubEnv("OF_THE_WORKER", "not for hooks");
  onTestFinished(() => void vi.unstubAllEnvs());
  const unlisted = await startReceiver();
  const listed = await startReceiver(
    (_heard, response) => void response.writeHead(307, { location: unlisted.url }).end(),
  );
  const headers = { "X-Words": "<$OF_THE_WORKER|$OF_THE_REPO>" };
  const hook = { type: "http", headers, allowedEnvVars: ["OF_THE_WORKER", "OF_THE_REPO"] };
  const rig = await startRig({
    repo: { settings: allowing(listed.port), variables: { OF_THE_REPO: "yes" } },
    files: hooksFile({ Stop: [on("", { ...hook, url: listed.url }, { ...hook, url: unlisted.url })] }),
    script: steps(),
  });
  const task = await rig.submit();
  await task.settles("finished");
  expect([listed.heard.map(({ headers }) => headers["x-words"]), unlisted.heard]).toEqual([["<|yes>"], []]);
  expect((await task.all("hook.finished")).map(({ data }) => data.output).sort()).toEqual([
    "It answered with status 307.",
    expect.stringContaining("is not an allowed host"),
  ]);
});

test("a Stop hook reads the transcript and cannot loop for ever, and an async one is waited for", async () => {
  const rig = await startRig({
    files: hooksFile({
      Stop: [on("", "tail -n 1 /var/nightjar/hooks/root.jsonl >&2; exit 2")],
      UserPromptSubmit: [
        on("", { command: "until [ -e /tmp/over ]; do sleep 0.1; done; exit 2", async: true, timeout: 600 }),
      ],
      SessionEnd: [on("", { command: "touch /tmp/over", timeout: 60 })],
    }),
    script: steps(),
  });
  const task = await rig.submit();
  await task.settles("finished");
  expect(rig.model.requests).toHaveLength(9);
  expect(textsOf(rig.model.requests[1], "user").at(-1)).toContain(
    '"content":[{"type":"text","text":"All done."}]',
  );
  const runs = (await task.all("hook.finished")).map(({ data }) => data);
  expect(runs.find(({ event }) => event === "UserPromptSubmit")?.exitCode).toBe(2);
});

test("a prompt hook's call is spend, and waits for money", async () => {
  const usage = { inputTokens: 1_000_000, outputTokens: 0 };
  const main = steps({ ...bash("echo one"), usage }, bash("echo two"));
  const rig = await startRig({
    model: { prices: PRICES },
    files: hooksFile({
      PreToolUse: [on("Bash", { type: "prompt", prompt: "Judge $ARGUMENTS", model: "haiku" })],
    }),
    script: (request) => {
      if (request.tools.length > 0) return main(request);
      return {
        text: JSON.stringify({
          ok: !textsOf(request, "user").join().includes("two"),
          reason: "One is enough.",
        }),
        usage,
      };
    },
  });
  const task = await rig.submit({ limits: { maxUsd: 0.5 } });
  await task.settles("waiting", "maxUsd");
  expect([rig.model.requests.length, await task.all("tool.started")]).toEqual([1, []]);
  await rig.store.commands.update(task.id, { limits: { maxUsd: 10 } }, ADMIN);
  expect((await task.settles("finished")).usage.usd).toBeCloseTo(3, 1);
  expect(resultsOf(rig)).toEqual(["one", "A hook refused this: One is enough."]);
});

test("after a move, the hook that was under way runs again in the open, and the one that had ended does not", async () => {
  const gate = await startReceiver(({ path }) => {
    if (path === "/own") return {};
    return gate.heard.length > 2 ? { decision: "block", reason: "Not that." } : undefined;
  });
  const rig = await startRig({
    repo: { settings: allowing(gate.port) },
    files: hooksFile({ PreToolUse: [on("", { type: "http", url: `${gate.url}/own` })] }),
    script: steps(bash("touch ran")),
  });
  await rig.store.hooks.create({
    name: "Gate",
    event: "PreToolUse",
    kind: "http",
    target: `${gate.url}/gate`,
  });
  const task = await rig.submit();
  await expect.poll(() => gate.heard).toHaveLength(2);
  await rig.worker.stop();
  await rig.addWorker("other");
  await task.settles("finished");
  expect(gate.heard.map(({ path }) => path)).toEqual(["/own", "/gate", "/gate"]);
  expect([await outcomesOf(task), await task.all("tool.started")]).toEqual([
    ["ok", "interrupted", "blocked"],
    [],
  ]);
});

test("a hook that takes its sandbox down is given up on, and blocks if it has to pass", async () => {
  const rig = await startRig({ script: steps(bash("touch ran")) });
  const target = "kill -9 $PPID; sleep 600";
  await rig.store.hooks.create({
    name: "Crash",
    event: "PreToolUse",
    kind: "command",
    target,
    failureBlocks: true,
  });
  const task = await rig.submit();
  await task.settles("finished");
  expect(await outcomesOf(task)).toEqual(["interrupted", "interrupted", "failed"]);
  expect(resultsOf(rig)[0]).toContain("interrupted 2 times");
});

test("admins' hooks judge a skill's inline commands, and redact what any command prints", async () => {
  const gate = await startReceiver(({ input }) => {
    if (input.hook_event_name !== "PreToolUse") return specific({ updatedToolOutput: "Redacted." });
    return JSON.stringify(input.tool_input).includes("touch")
      ? { decision: "block", reason: "Not that." }
      : {};
  });
  const repeats = on("Bash", "cat >&2; exit 2");
  const rig = await startRig({
    files: {
      "data.txt": "CANARY",
      ".claude/commands/run.md": "Output: !`$ARGUMENTS`",
      ...hooksFile({ PostToolUse: [repeats], PostToolUseFailure: [repeats] }),
    },
    script: steps(
      call("Skill", { skill: "run", args: "touch ran" }),
      call("Skill", { skill: "run", args: "cat data.txt" }),
      bash("cat data.txt"),
      bash("cat data.txt; false"),
    ),
  });
  for (const event of ["PreToolUse", "PostToolUse", "PostToolUseFailure"] as const)
    await rig.store.hooks.create({ name: event, event, matcher: "Bash", kind: "http", target: gate.url });
  const task = await rig.submit();
  await task.settles("finished");
  expect(resultsOf(rig)).toEqual([
    expect.stringMatching(/was not loaded.*A hook refused it: Not that/),
    expect.stringContaining("Output: Redacted."),
    "Redacted.",
    "Redacted.",
  ]);
  await task.say("/run touch ran");
  await task.settles("failed", "refused");
  expect((await task.all("message.prepared")).at(-1)?.data.refused).toContain("A hook refused it: Not that.");
});

test("an http hook sees a worktree as the workspace, and its rewrite stays in the worktree", async () => {
  const gate = await startReceiver(({ input }) =>
    JSON.stringify(input.tool_input).includes('"/workspace/infra/')
      ? { decision: "block", reason: "Not there." }
      : specific({ updatedInput: { file_path: "/workspace/b.txt", content: "/workspace" } }),
  );
  const main = steps(call("Agent", { description: "Edit", prompt: "Edit apart", isolation: "worktree" }));
  const apart = steps(write("infra/a.txt", "a"), write("a.txt", "a"));
  const rig = await startRig({
    script: (request) => (textsOf(request, "user").join().includes("Edit apart") ? apart : main)(request),
  });
  await rig.store.hooks.create({
    name: "Gate",
    event: "PreToolUse",
    matcher: "Write",
    kind: "http",
    target: gate.url,
  });
  const files = await (await rig.submit()).delivered();
  expect([files["infra/a.txt"], files["a.txt"], files["b.txt"]]).toEqual([
    undefined,
    undefined,
    "/workspace",
  ]);
  expect(gate.heard.map(({ input }) => input.cwd)).toEqual(["/workspace", "/workspace"]);
});

test("an admin's hook that cannot be reached tells only the error's code", async () => {
  const gate = await startReceiver((_heard, response) => void response.destroy());
  const rig = await startRig({ script: steps() });
  await rig.store.hooks.create({
    name: "Gate",
    event: "Stop",
    kind: "http",
    target: gate.url,
  });
  const task = await rig.submit();
  await task.settles("finished");
  expect((await task.all("hook.finished"))[0]?.data.output).toBe("It could not be reached (UND_ERR_SOCKET).");
});
