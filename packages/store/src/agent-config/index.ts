import type { Basics } from "../basics.ts";
import { Memories } from "./memories.ts";
import { Plugins } from "./plugins.ts";
import { TeamInstructionTexts } from "./team-instructions.ts";

export type { NewPlugin, OpenPlugin } from "./plugins.ts";

export interface AgentConfigParts {
  memories: Memories;
  plugins: Plugins;
  teamInstructions: TeamInstructionTexts;
}

export function agentConfigParts({ db }: Basics): AgentConfigParts {
  return {
    memories: new Memories(db),
    plugins: new Plugins(db),
    teamInstructions: new TeamInstructionTexts(db),
  };
}
