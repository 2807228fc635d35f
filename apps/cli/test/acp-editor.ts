import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const CLI = join(import.meta.dirname, "../src/main.ts");

export interface EditorOptions {
  env: Record<string, string>;
  args?: string[];
  capabilities?: acp.ClientCapabilities;
  /** Gives the name of the option to choose, or nothing to dismiss the request. */
  onPermission?(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<string | undefined> | string | undefined;
  onForm?(request: acp.CreateElicitationRequest): acp.CreateElicitationResponse;
}

/** The protocol SDK's client, on the real command. */
export async function startEditor({ env, args = [], capabilities, onPermission, onForm }: EditorOptions) {
  const child = execa(process.execPath, [CLI, "acp", ...args], {
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void child.kill());
  const updates: acp.SessionUpdate[] = [];
  const asked: acp.RequestPermissionRequest[] = [];
  const { agent } = acp
    .client({ name: "editor" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params, signal }) => {
      asked.push(params);
      const name = await onPermission?.(params, signal);
      const optionId = params.options.find((option) => option.name === name)?.optionId;
      return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
    })
    .onRequest("elicitation/create", ({ params }) => onForm?.(params) ?? { action: "cancel" })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const hello = await agent.request("initialize", {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: capabilities,
  });

  return {
    ...{ agent, hello, updates, asked },
    prompt: (sessionId: string, text: string, ...more: acp.ContentBlock[]) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }),
    text: (kind: `${"agent_message" | "agent_thought" | "user_message"}_chunk` = "agent_message_chunk") =>
      updates
        .map((update) =>
          update.sessionUpdate === kind && update.content.type === "text" ? update.content.text : "",
        )
        .join(""),
    /** Each as it stands after its updates. */
    calls(): acp.ToolCallUpdate[] {
      const calls = new Map<string, acp.ToolCallUpdate>();
      for (const update of updates) {
        if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") continue;
        if (calls.has(update.toolCallId) === (update.sessionUpdate === "tool_call"))
          throw new Error(`${update.toolCallId} was not announced exactly once`);
        calls.set(update.toolCallId, { ...calls.get(update.toolCallId), ...update });
      }
      return [...calls.values()];
    },
    close() {
      child.stdin.end();
      return child;
    },
  };
}
