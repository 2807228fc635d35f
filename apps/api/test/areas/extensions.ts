import type { Area } from "./area.ts";

const HOOK = {
  ...({ event: "PreToolUse", kind: "http" } as const),
  ...{ name: "Audit", matcher: "Bash", target: "https://audit.example.test/", enabled: false },
};
const CREDENTIAL = {
  url: "https://mcp.example.test/mcp",
  header: "X-Key",
  scheme: "Key",
  value: "a-long-value",
};

export const extensions: Area = {
  async samples({ api, task }) {
    const { id } = await api.store.hooks.create({ ...HOOK, name: "Sample" });
    return {
      createHook: ["POST hooks", { ...HOOK, repoId: task.repoId }],
      updateHook: [`PATCH hooks/${id}`, { ...HOOK, name: "Renamed" }],
      saveMcpCredential: [`POST repos/${task.repoId}/mcp-credentials`, CREDENTIAL],
    };
  },

  async tour({ task: { repoId } }, { extensions: client }) {
    const hook = await client.createHook({ ...HOOK, headers: { "X-Key": "a-long-value" } });
    await client.updateHook(hook.id, { failureBlocks: true });
    await client.listHooks();
    await client.deleteHook(hook.id);
    const credential = await client.saveMcpCredential(repoId, CREDENTIAL);
    await client.listMcpCredentials(repoId);
    await client.deleteMcpCredential(repoId, credential.id);
  },
};
