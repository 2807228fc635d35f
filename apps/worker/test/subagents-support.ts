import type { ModelScript, ScriptedCall, SeenRequest } from "@nightjar/testing/model-server";
import { textsOf } from "./harness.ts";

/** A call that gives a subagent a job, whose prompt is the name of its script. */
export const job = (prompt: string, more: object = {}): ScriptedCall => ({
  name: "Agent",
  input: { description: `The ${prompt} job`, prompt, ...more },
});

const jobOf = (request: SeenRequest) =>
  request.system.includes("You are a subagent") ? (textsOf(request, "user")[1] ?? "") : "root";

/** One script for each agent. */
export function byJob(scripts: Record<string, ModelScript>): ModelScript {
  return (request) => {
    const script = scripts[jobOf(request)];
    if (!script) throw new Error(`No script for ${jobOf(request)}`);
    return script(request);
  };
}

export const requestsOf = (requests: SeenRequest[], name: string) =>
  requests.filter((request) => jobOf(request) === name);

/** What an agent's calls have given it so far. */
export const resultsOf = (requests: SeenRequest[], name: string) =>
  textsOf(requestsOf(requests, name).at(-1), "tool");
