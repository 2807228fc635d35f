import { Api } from "gitea-js";
import { z } from "zod";
import type { ForgeOptions } from "../contract.ts";
import { parse } from "../errors.ts";
import { allPages } from "../paging.ts";
import type { Transport } from "../transport.ts";

export const PAGE_SIZE = 50;

export interface GiteaClient {
  repos: Api<unknown>["repos"];
  api: Api<unknown>;
  owner: string;
  repo: string;
  token: string;
}

interface Reply {
  data: unknown;
  headers: Headers;
}

export function connect({ apiUrl, repoPath, auth }: ForgeOptions, transport: Transport): GiteaClient {
  const [owner = "", repo = ""] = repoPath.split("/");
  const token = auth.type === "token" ? auth.token : "";
  const api = new Api({
    baseUrl: apiUrl,
    baseApiParams: { format: "json", headers: { authorization: `token ${token}` } },
    customFetch: transport.fetchOk,
  });
  return { api, repos: api.repos, owner, repo, token };
}

export async function one<T>(schema: z.ZodType<T>, call: Promise<Reply>): Promise<T> {
  return parse(schema, (await call).data);
}

/** Not every list has a Link header or a true count, and an admin can shorten the pages. */
export function list<T>(
  schema: z.ZodType<T>,
  call: (paging: { page: number; limit: number }) => Promise<Reply>,
  isWanted?: (item: T) => boolean,
): Promise<T[]> {
  let count = 0;
  return allPages(async (page) => {
    const { data, headers } = await call({ page, limit: PAGE_SIZE });
    const items = parse(z.array(schema).nullable(), data) ?? [];
    count += items.length;
    const isShort = items.length > 0 && count < Number(headers.get("x-total-count"));
    return { items, hasMore: items.length >= PAGE_SIZE || isShort };
  }, isWanted);
}
