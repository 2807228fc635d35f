import { randomUUID } from "node:crypto";
import which from "which";
import { gitlabRoutes, nextNumber } from "./forge-mock/gitlab-routes.ts";
import { loadGitLabSpec } from "./forge-mock/gitlab-spec.ts";
import { isDraft } from "./forge-mock/gitlab-views.ts";
import { gitlabWebhooks } from "./forge-mock/gitlab-webhooks.ts";
import { type MockForge, startMock } from "./forge-mock/server.ts";
import { World } from "./forge-mock/world.ts";

export type { MockRepo } from "./forge-mock/rig-repo.ts";
export type { MockForge };

/** It fetches the declarations that the mock is held to. */
export const hasGo: boolean = which.sync("go", { nothrow: true }) !== null;

/** Under a sub-path. Requests, successful replies and webhooks are held to GitLab's own Go client. */
export async function startGitLab(): Promise<MockForge> {
  const world = new World();
  const mock = await startMock(world, {
    apiPath: "/gitlab/api/v4",
    spec: await loadGitLabSpec(),
    routes: gitlabRoutes(world),
    authenticate: (token) => world.tokens.get(token),
    unauthorised: { status: 401, body: { message: "401 Unauthorized" } },
    nextNumber,
    isDraft,
    webhooks: (change) => gitlabWebhooks(world.url, change),
    webhookHeaders: (event, secret) => ({
      "x-gitlab-event": event,
      "x-gitlab-token": secret,
      "idempotency-key": randomUUID(),
    }),
  });
  world.url += "/gitlab";
  return Object.assign(mock, { url: world.url });
}
