import type {
  EnablePluginRequest,
  FoundConfig,
  Memory,
  MemoryChange,
  Page,
  PageQuery,
  Plugin,
  PluginOffers,
  PreviewPluginsRequest,
  SaveMemoryRequest,
  SaveTeamInstructionsRequest,
  TeamInstructions,
} from "@nightjar/protocol";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

/** What agents are told: a repo's configuration, its team's instructions, its memory and its plugins. */
export class AgentConfigCalls extends Group {
  getAgentConfig(repoId: string): Promise<FoundConfig> {
    return this.http.get(route`/repos/${repoId}/agent-config`);
  }

  getTeamInstructions(teamId: string): Promise<TeamInstructions> {
    return this.http.get(route`/teams/${teamId}/instructions`);
  }

  saveTeamInstructions(teamId: string, request: SaveTeamInstructionsRequest): Promise<TeamInstructions> {
    return this.http.write("PUT", route`/teams/${teamId}/instructions`, request);
  }

  getMemory(repoId: string): Promise<Memory> {
    return this.http.get(route`/repos/${repoId}/memory`);
  }

  saveMemory(repoId: string, request: SaveMemoryRequest): Promise<Memory> {
    return this.http.write("PUT", route`/repos/${repoId}/memory`, request);
  }

  listMemoryChanges(repoId: string, query?: Partial<PageQuery>): Promise<Page<MemoryChange>> {
    return this.http.get(route`/repos/${repoId}/memory/changes`, query);
  }

  revertMemoryChange(repoId: string, changeId: string, options?: CreateOptions): Promise<Memory> {
    return this.http.create(route`/repos/${repoId}/memory/changes/${changeId}/revert`, undefined, options);
  }

  listPlugins(repoId: string): Promise<Page<Plugin>> {
    return this.http.get(route`/repos/${repoId}/plugins`);
  }

  previewPlugins(repoId: string, request: PreviewPluginsRequest = {}): Promise<PluginOffers> {
    return this.http.write("POST", route`/repos/${repoId}/plugin-offers`, request);
  }

  enablePlugin(repoId: string, request: EnablePluginRequest, options?: CreateOptions): Promise<Plugin> {
    return this.http.create(route`/repos/${repoId}/plugins`, request, options);
  }

  disablePlugin(repoId: string, name: string): Promise<void> {
    return this.http.delete(route`/repos/${repoId}/plugins/${name}`);
  }
}
