import type { HookKind, HookPoint } from "@nightjar/protocol";

const TOOLS = "Tool names, such as Edit|Write, or a regular expression, such as mcp__.*";
const AGENTS = "Types of subagent, such as Explore|Plan.";

/** `matches` is null for an event that has nothing to match on. */
export const EVENTS: Record<HookPoint, { when: string; matches: string | null }> = {
  SessionStart: {
    when: "When an agent gets a sandbox, and after a compaction.",
    matches: "Any of startup, resume, compact and fork.",
  },
  UserPromptSubmit: { when: "Before the agent reads a message. A block drops it.", matches: null },
  PreToolUse: { when: "Before a call. A block refuses it.", matches: TOOLS },
  PermissionRequest: {
    when: "Before a person is asked about a call. It can answer for them.",
    matches: TOOLS,
  },
  PostToolUse: { when: "After a call that worked. The agent reads a block's reason.", matches: TOOLS },
  PostToolUseFailure: { when: "After a call that failed. The agent reads a block's reason.", matches: TOOLS },
  Stop: { when: "When the agent is done. A block sends it back to work.", matches: null },
  SubagentStart: { when: "When a subagent starts.", matches: AGENTS },
  SubagentStop: { when: "When a subagent is done. A block sends it back to work.", matches: AGENTS },
  PreCompact: { when: "Before the conversation is summarised.", matches: "Either manual or auto." },
  SessionEnd: { when: "At the end of a turn, after its delivery.", matches: null },
};

export const KINDS: Record<HookKind, { label: string; hint: string }> = {
  http: { label: "HTTP", hint: "The worker posts to a URL. The agent cannot interfere." },
  prompt: { label: "Prompt", hint: "A model judges. The task pays for the call." },
  command: { label: "Command", hint: "Runs in the sandbox, where the agent could forge its answer." },
};

export const TARGETS: Record<HookKind, { label: string; placeholder: string; hint: string }> = {
  http: {
    label: "URL",
    placeholder: "https://policy.example.com/check",
    hint: 'It gets the event as JSON. To block, it answers with status 200 and {"decision": "block", "reason": "…"}.',
  },
  prompt: {
    label: "Prompt",
    placeholder: "Object if this call would change a database migration that exists: $ARGUMENTS",
    hint: "$ARGUMENTS stands for the event's JSON. The classifier's model answers.",
  },
  command: {
    label: "Command",
    placeholder: "make lint >&2 || exit 2",
    hint: "It gets the event as JSON on stdin. Exit code 2 blocks, with stderr as the reason.",
  },
};
