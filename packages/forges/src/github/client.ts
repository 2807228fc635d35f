import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/rest";
import { z } from "zod";
import { isAppKey } from "../app-key.ts";
import { ForgeError, type ForgeOptions } from "../contract.ts";
import { parse } from "../errors.ts";
import { once } from "../once.ts";
import { allPages, type Page } from "../paging.ts";
import type { Transport } from "../transport.ts";

export interface GitHubClient {
  /** Acts on the repo, with the token or as the App's installation. */
  octokit(): Promise<Octokit>;
  /** Acts as the App itself. Null with a token. */
  app: Octokit | null;
  where: { owner: string; repo: string };
  gitToken(): Promise<string>;
}

interface Reply<T> {
  data: T;
  headers: { link?: string };
}

const Refused = z.object({
  response: z.object({
    status: z.number(),
    headers: z.record(z.string(), z.coerce.string()),
    data: z.unknown(),
  }),
});
const Token = z.object({ token: z.string() });
const ignore = (): void => {};

export function connect(
  { apiUrl, repoPath, auth, signal }: ForgeOptions,
  transport: Transport,
): GitHubClient {
  const [owner = "", repo = ""] = repoPath.split("/");
  const where = { owner, repo };
  const create = (credential: { auth: unknown; authStrategy?: unknown }): Octokit => {
    const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
    const octokit = new Octokit({
      ...credential,
      baseUrl: apiUrl,
      userAgent: "nightjar",
      log,
      request: { fetch: transport.fetch },
    });
    // Outside the App's own hook, which must see GitHub's refusals to correct for a skewed clock.
    octokit.hook.error("request", (error) => {
      signal?.throwIfAborted();
      if (error.cause instanceof ForgeError) throw error.cause;
      const { response } = Refused.safeParse(error).data ?? {};
      if (!response) throw error;
      throw transport.errorFor({
        status: response.status,
        headers: new Headers(response.headers),
        body: response.data,
      });
    });
    return octokit;
  };

  if (auth.type === "token") {
    const octokit = create({ auth: auth.token });
    return { octokit: async () => octokit, app: null, where, gitToken: async () => auth.token };
  }

  const { appId, privateKey } = auth;
  if (!isAppKey(privateKey))
    throw new ForgeError("invalid", "The App's private key must be the whole .pem file that GitHub gave.");
  const app = create({ authStrategy: createAppAuth, auth: { appId, privateKey } });
  const octokit = once(async () => {
    const installationId = auth.installationId ?? (await app.apps.getRepoInstallation(where)).data.id;
    return create({ authStrategy: createAppAuth, auth: { appId, privateKey, installationId } });
  });
  const gitToken = async (): Promise<string> => {
    const fresh = await (await octokit()).auth({
      type: "installation",
      repositoryNames: [repo],
      refresh: true,
    });
    return parse(Token, fresh).token;
  };
  return { octokit, app, where, gitToken };
}

type ListCall<T> = (paging: { page: number; per_page: number }) => Promise<Reply<T[]>>;

/** Counts pages instead of following links, which name the forge's public host and not always its API's URL. */
export function list<T>(call: ListCall<T>, isWanted?: (item: T) => boolean): Promise<T[]> {
  return allPages((page) => onePage(call, page), isWanted);
}

export async function onePage<T>(call: ListCall<T>, page: number): Promise<Page<T>> {
  const { data, headers } = await call({ page, per_page: 100 });
  return { items: data, hasMore: headers.link?.includes('rel="next"') ?? false };
}
