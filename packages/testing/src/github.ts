import { createHmac, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createAppRegistry, type MockApp } from "./forge-mock/github-app.ts";
import { answerGraphql } from "./forge-mock/github-graphql.ts";
import { type GitHubPlan, githubRoutes, nextNumber } from "./forge-mock/github-routes.ts";
import { loadGitHubSpec } from "./forge-mock/github-spec.ts";
import { githubWebhooks } from "./forge-mock/github-webhooks.ts";
import type { MockRepo } from "./forge-mock/rig-repo.ts";
import { listen, type MockForge, startMock, tokenOf } from "./forge-mock/server.ts";
import { World } from "./forge-mock/world.ts";

export type { MockRepo };

export interface MockGitHub extends MockForge {
  plan: GitHubPlan;
  installApp(repo: MockRepo): MockApp;
  /** The Authorization header of each request to the separate host that serves logs. */
  logAuthorizations: (string | undefined)[];
}

const UNAUTHORISED = { status: 401, body: { message: "Bad credentials" } };

function jobLog(world: World, id: number): string {
  const job = world.repos
    .flatMap(({ runs }) => runs.flatMap(({ jobs }) => jobs))
    .find((one) => one.id === id);
  const lines = [
    ...Array<string>(5000).fill("Installing"),
    `##[error]\u001b[31m${job?.description}\u001b[0m`,
    "Cleaning up",
  ];
  return lines.map((line) => `${world.now()} ${line}\n`).join("");
}

/** At an Enterprise server's paths. All REST, GraphQL and webhook traffic is held to GitHub's published specs. */
export async function startGitHub(): Promise<MockGitHub> {
  const spec = await loadGitHubSpec();
  const world = new World();
  const plan: GitHubPlan = { hasDrafts: true, canReadChecks: true };
  const apps = createAppRegistry(world);
  const logAuthorizations: MockGitHub["logAuthorizations"] = [];
  const logs = createServer(({ headers, url = "" }, response) => {
    logAuthorizations.push(headers.authorization);
    response.writeHead(200, { "content-type": "text/plain" }).end(jobLog(world, Number(url.slice(1))));
  });

  const mock = await startMock(world, {
    apiPath: "/api/v3",
    spec,
    routes: { ...apps.routes, ...githubRoutes(world, plan, await listen(logs)) },
    beside(request, body) {
      if (request.url !== "/api/graphql") return undefined;
      return world.tokens.has(tokenOf(request))
        ? answerGraphql(world, plan, body)
        : Promise.resolve(UNAUTHORISED);
    },
    authenticate: (token, route) =>
      route in apps.routes ? apps.authenticate(token) : world.tokens.get(token),
    unauthorised: UNAUTHORISED,
    nextNumber,
    isDraft: ({ draft }) => draft,
    webhooks: (change) => githubWebhooks(world.url, change),
    webhookHeaders: (event, secret, body) => ({
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    }),
  });
  const { stop } = mock;
  return Object.assign(mock, {
    plan,
    logAuthorizations,
    installApp: (repo: MockRepo) => apps.install(repo.state),
    stop(): Promise<void> {
      logs.close().closeAllConnections();
      return stop();
    },
  });
}
