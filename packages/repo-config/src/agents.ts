import { posix } from "node:path";
import { nearestOf } from "@nightjar/policy";
import { Mode, TOOL_NAMES } from "@nightjar/protocol";
import { z } from "zod";
import type { AgentDefinition } from "./agent-config.ts";
import { type Document, readDocument } from "./front-matter.ts";
import { asName, oneLine } from "./labels.ts";
import { CONFIG_LIMITS } from "./limits.ts";
import type { Place } from "./place.ts";
import { toolOf } from "./tool-rules.ts";

const WrittenMode = z.preprocess((mode) => (mode === "manual" ? "default" : mode), Mode);

function namesTool(name: string): boolean {
  if (name.startsWith("mcp__")) return true;
  return TOOL_NAMES.some((tool) => (name.endsWith("*") ? tool.startsWith(name.slice(0, -1)) : tool === name));
}

function toolsOf(
  document: Document,
  key: "tools" | "disallowedTools",
  written: string[] | null,
): string[] | undefined {
  if (!written || /^inherit$/i.test(written.join(" "))) return undefined;
  if (written.includes("*") || /^all( tools)?$/i.test(written.join(" ")))
    return key === "tools" ? undefined : ["*"];
  const narrowed = written.filter((rule) => rule.includes("("));
  if (narrowed.length > 0)
    document.remark(
      `In its ${key}, ${narrowed.join(", ")} ${key === "tools" ? "grants" : "removes"} the whole tool: ` +
        "what is in brackets is ignored. Rules under permissions in the settings still hold.",
    );
  const tools = [...new Set(written.map(toolOf))];
  for (const name of tools.filter((tool) => !namesTool(tool))) {
    const meant = nearestOf(name, [...TOOL_NAMES]);
    document.remark(
      `In its ${key}, ${name} names no tool${meant ? `: write ${meant}, if that is meant` : ""}.`,
    );
  }
  return tools;
}

function toAgent(place: Place, path: string, document: Document, description: string): AgentDefinition {
  const model = document.text("model") ?? "inherit";
  const name = document.text("name") ?? posix.basename(path).replace(/\.md$/i, "");
  return {
    name: place.qualified(asName(name)),
    source: place.qualified(path),
    description: oneLine(description.replaceAll("\\n", " "), CONFIG_LIMITS.descriptionChars),
    prompt: place.withPlaces(document.body) || description,
    // The second is a skill's word for it. Ignoring it would hand a read-only agent every tool.
    tools: toolsOf(document, "tools", document.list("tools") ?? document.list("allowed-tools")),
    disallowedTools: toolsOf(document, "disallowedTools", document.list("disallowedTools")),
    model: model === "inherit" ? undefined : model,
    permissionMode: document.choice("permissionMode", WrittenMode, "the name of a mode") ?? undefined,
    maxTurns: document.choice("maxTurns", z.coerce.number().int().min(1), "a whole number") ?? undefined,
    isolation: document.choice("isolation", z.literal("worktree"), "worktree") ?? undefined,
    skills: document.list("skills") ?? [],
  };
}

export async function loadAgents(place: Place, folders: string[]): Promise<AgentDefinition[]> {
  const agents = new Map<string, AgentDefinition>();
  const paths = new Set((await Promise.all(folders.map((each) => place.listMarkdown("agent", each)))).flat());
  const read = [...paths].map(async (path) => ({ path, document: await readDocument(place.tree, path) }));
  for (const { path, document } of await Promise.all(read)) {
    const description = "why" in document ? null : document.text("description");
    if ("why" in document || !description) {
      place.skip("agent", path, "why" in document ? document.why : "Its front matter has no description.");
      continue;
    }
    const agent = toAgent(place, path, document, description);
    const rival = agents.get(agent.name);
    if (rival) place.skip("agent", path, `${rival.source} has the same name.`, agent.name);
    else {
      agents.set(agent.name, agent);
      place.note("agent", agent.name, path, "onDemand", document.notes);
    }
  }
  return [...agents.values()];
}
