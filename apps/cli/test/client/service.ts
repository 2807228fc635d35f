import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { CreateRepoRequest, Repo } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { createRepo, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { type ModelServer, type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { type Stack, startStack } from "@nightjar/testing/stack";
import { afterAll, beforeAll } from "vitest";
import type { Place } from "./command.ts";
import { modelVariables, scriptOf } from "./model.ts";

export interface Project extends Place {
  repo: Repo;
  remote: FixtureRepo;
  /** Runs in the person's clone, which is `cwd`. */
  git(...args: string[]): Promise<string>;
}

export interface Service {
  stack: Stack;
  model: ModelServer;
  client: NightjarClient;
  /** A registered remote, and a clone of it whose owner has the admin's token in their variables. */
  project(settings?: Partial<CreateRepoRequest>): Promise<Project>;
}

/** One running service for the file. */
export function useService(plays: Record<string, ScriptedReply[]>): Service {
  const service = { project } as Service;
  beforeAll(async () => {
    service.model = await startModelServer(scriptOf(plays));
    service.stack = await startStack({ env: modelVariables(service.model) });
    service.client = new NightjarClient({ baseUrl: service.stack.url, token: service.stack.token });
  });
  afterAll(async () => {
    await service.stack?.stop();
    await service.model?.close();
  });

  async function project(settings?: Partial<CreateRepoRequest>): Promise<Project> {
    const { stack, client } = service;
    const remote = await createRepo({ "README.md": "Hello\n" }, { parent: stack.folder, bare: true });
    const repo = await client.createRepo({ url: remote.path, ...settings });
    const home = await mkdtemp(join(stack.folder, "home-"));
    const cwd = join(home, "clone");
    await remote.git("clone", "--quiet", `file://${remote.path}/`, cwd);
    const env = { XDG_CONFIG_HOME: home, NIGHTJAR_URL: stack.url, NIGHTJAR_TOKEN: stack.token };
    return { repo, remote, cwd, env, git: (...args) => remote.git("-C", cwd, ...args) };
  }
  return service;
}
