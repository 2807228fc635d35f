import { createRepo } from "@nightjar/testing/git-fixtures";
import type { Area } from "./area.ts";

export const agentConfig: Area = {
  async samples({ api, task: { teamId, repoId } }) {
    // The API's own address, so that no test which uses a sample reaches for anything else.
    const source = { url: `${api.url}/plugins.git`, ref: "main", token: "a-token" };
    return {
      saveTeamInstructions: [`PUT teams/${teamId}/instructions`, { text: "Write tests." }],
      saveMemory: [`PUT repos/${repoId}/memory`, { text: "- The tests need Redis.", baseVersion: 0 }],
      previewPlugins: [`POST repos/${repoId}/plugin-offers`, source],
      enablePlugin: [`POST repos/${repoId}/plugins`, { ...source, name: "lint" }],
    };
  },

  async tour({ api }, { agentConfig: calls }) {
    await using stack = new AsyncDisposableStack();
    const files = { "lint/.claude-plugin/plugin.json": '{"name":"lint"}', "lint/commands/fix.md": "Fix it." };
    const git = stack.adopt(await createRepo(files), (made) => made.remove());
    const { id, teamId } = await api.store.repos.create({ name: "plugins", url: git.path });
    await calls.saveTeamInstructions(teamId, { text: "Write tests." });
    await calls.getTeamInstructions(teamId);
    await calls.saveMemory(id, { text: "- A note", baseVersion: (await calls.getMemory(id)).version });
    for (const change of (await calls.listMemoryChanges(id)).items)
      await calls.revertMemoryChange(id, change.id);
    await calls.previewPlugins(id);
    await calls.enablePlugin(id, { name: "lint" });
    await calls.listPlugins(id);
    await calls.getAgentConfig(id);
    await calls.disablePlugin(id, "lint");
  },
};
