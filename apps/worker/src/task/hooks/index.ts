import type { AddOn } from "@nightjar/agent";
import type { HookEntry } from "@nightjar/protocol";
import type { RunContext } from "../context.ts";
import type { InstallPlugins } from "../repo-programs.ts";
import { exportedVariables } from "./env-file.ts";
import type { HookCall } from "./handlers.ts";
import { HookSources } from "./sources.ts";
import { TaskHooks } from "./task-hooks.ts";

export function hooksAddOn(
  run: RunContext,
  entries: HookEntry[],
  parts: { installPlugins: InstallPlugins; findModel: HookCall["findModel"] },
): AddOn {
  const sources = new HookSources(run, entries);
  return {
    hooks: new TaskHooks({ sources, ...parts }),
    async variables(around) {
      const mayExport = (await sources.for("SessionStart")).some(({ handler }) => handler.type === "command");
      return mayExport ? exportedVariables(around) : {};
    },
  };
}
