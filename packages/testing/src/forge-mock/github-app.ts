import { generateKeyPairSync, type KeyObject, verify } from "node:crypto";
import { NOT_FOUND } from "./github-routes.ts";
import type { Routes } from "./server.ts";
import type { Repo, User, World } from "./world.ts";

const APP_ID = 77;
const INSTALLATION_ID = 88;
const MAX_JWT_SECONDS = 600;

export interface MockApp {
  appId: string;
  privateKey: string;
  installationId: number;
  /** What the installation was granted. */
  permissions: Record<string, "read" | "write">;
  /** The repos that each token so far was narrowed to, or null for all. */
  tokens: { token: string; repositories: string[] | null }[];
}

export interface AppRegistry {
  routes: Routes;
  /** The App's own account, if this is a valid JWT of the App. */
  authenticate(jwt: string): User | undefined;
  install(repo: Repo): MockApp;
}

function isValidJwt(jwt: string, publicKey: KeyObject): boolean {
  const [header, claims = "", signature = ""] = jwt.split(".");
  if (!verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url")))
    return false;
  const { iss, iat, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
  const now = Date.now() / 1000;
  return Number(iss) === APP_ID && iat <= now && exp > now && exp <= now + MAX_JWT_SECONDS;
}

/** One App, with one installation. */
export function createAppRegistry(world: World): AppRegistry {
  const bot = world.addUser("nightjar-app[bot]");
  let installed: { app: MockApp; publicKey: KeyObject } | undefined;

  return {
    authenticate: (jwt) => (installed && isValidJwt(jwt, installed.publicKey) ? bot : undefined),
    install(repo) {
      repo.permissions.set(bot.login, "write");
      if (installed) return installed.app;
      const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
      const app: MockApp = {
        appId: String(APP_ID),
        privateKey: privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
        installationId: INSTALLATION_ID,
        permissions: { contents: "write", pull_requests: "write", issues: "write" },
        tokens: [],
      };
      installed = { app, publicKey };
      return app;
    },
    routes: {
      "GET /app": () => ({ body: { id: APP_ID, slug: "nightjar-app" } }),
      "GET /repos/{owner}/{repo}/installation": ({ params }) =>
        world.repos.some(
          ({ path, permissions }) => path === `${params.owner}/${params.repo}` && permissions.has(bot.login),
        )
          ? { body: { id: INSTALLATION_ID, permissions: installed?.app.permissions } }
          : NOT_FOUND,
      "POST /app/installations/{id}/access_tokens": ({ params, body }) => {
        if (Number(params.id) !== INSTALLATION_ID) return NOT_FOUND;
        const token = world.addToken(bot);
        installed?.app.tokens.push({
          token,
          repositories: (body?.repositories as string[] | undefined) ?? null,
        });
        const expires_at = new Date(Date.now() + 3_600_000).toISOString();
        return { status: 201, body: { token, expires_at, permissions: installed?.app.permissions } };
      },
    },
  };
}
