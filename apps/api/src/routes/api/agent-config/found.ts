import { createPolicy, layersOf } from "@nightjar/policy";
import { FoundConfig, SlashCommand, WORKSPACE_DIR } from "@nightjar/protocol";
import { loadAgentConfig, readPolicyFiles } from "@nightjar/repo-config";
import { maskFields, type Store } from "@nightjar/store";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";
import { lookAt } from "./look-at.ts";

/** Each reading downloads the default branch, and people ask as they type. */
const FRESH_MS = 60_000;

async function readConfig(
  store: Store,
  repoId: string,
  recent: Map<string, Promise<FoundConfig>>,
): Promise<FoundConfig> {
  const [repo, server, plugins] = await Promise.all([
    store.repos.get(repoId),
    store.policy.get(),
    store.plugins.open(repoId),
  ]);
  const key = JSON.stringify([repo, server, plugins.map(({ id }) => id)]);
  const known = recent.get(key);
  if (known) return known;
  const read = async (): Promise<FoundConfig> =>
    lookAt(await store.repos.remote(repoId), { ref: null }, async ({ commit, files }) => {
      const settings = await readPolicyFiles(files);
      if (!settings.ok)
        throw new ProblemError(422, `${settings.message} No task can run until it is mended.`);
      const policy = await createPolicy(layersOf({ server, repo, files: settings.settings }));
      const mayRead = (path: string): boolean => policy.denying("read", `${WORKSPACE_DIR}/${path}`) === null;
      const { items, skills } = await loadAgentConfig({ files, mayRead, plugins, trusted: repo.trusted });
      const commands = skills.filter(({ forPeople }) => forPeople).map((skill) => SlashCommand.parse(skill));
      const masker = await store.repoSecrets.masker(repoId);
      const named = items.map((item) => ({ ...item, name: masker.mask(item.name) }));
      return maskFields({ commit, items: named, commands }, masker);
    });
  const reading = read();
  recent.set(key, reading);
  reading.then(
    () => setTimeout(() => recent.delete(key), FRESH_MS).unref(),
    () => recent.delete(key),
  );
  return reading;
}

export function foundConfigRoutes(app: App, { store }: Services): void {
  const recent = new Map<string, Promise<FoundConfig>>();
  app.get(
    "/repos/:id/agent-config",
    {
      schema: {
        operationId: "getAgentConfig",
        summary: "List what a task would load from the default branch and the plugins, as of the last minute",
        params: ById,
        response: { 200: FoundConfig },
      },
    },
    ({ params }) => readConfig(store, params.id, recent),
  );
}
