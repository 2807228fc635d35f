import { Gitlab } from "@gitbeaker/core";
import { createRequesterFn, type RequestOptions } from "@gitbeaker/requester-utils";
import { z } from "zod";
import type { ForgeOptions, Thread } from "../contract.ts";
import { parse } from "../errors.ts";
import { allPages, type Page } from "../paging.ts";
import type { Transport } from "../transport.ts";

export interface GitLabClient {
  api: Gitlab<false>;
  project: string;
  token: string;
  /** The project's page. */
  webUrl: string;
}

interface Paging {
  page: number;
  perPage: number;
  showExpanded: true;
}

const Paged = z.object({ data: z.unknown(), paginationInfo: z.object({ next: z.number().nullable() }) });

/** A deleted account has no login, and so no rights. */
export const Username = z
  .object({ username: z.string() })
  .nullish()
  .transform((user) => user?.username ?? "");

export function threadUrl(webUrl: string, { kind, number }: Thread): string {
  return `${webUrl}/-/${kind === "issue" ? "issues" : "merge_requests"}/${number}`;
}

export function connect({ apiUrl, repoPath, auth }: ForgeOptions, transport: Transport): GitLabClient {
  const token = auth.type === "token" ? auth.token : "";
  // The library's own requester follows redirects anywhere, and sleeps through rate limits.
  const requesterFn = createRequesterFn(
    async (_resource, request) => request,
    async (endpoint, { prefixUrl = "", searchParams = "", method, headers, body }: RequestOptions = {}) => {
      const url = new URL(`${prefixUrl.replace("/api/v4", () => apiUrl).replace(/\/$/, "")}/${endpoint}`);
      url.search = searchParams;
      const response = await transport.fetchOk(url, { method, headers, body });
      const isJson = response.headers.get("content-type")?.includes("json");
      const data = isJson ? await response.json().catch(() => null) : await response.text();
      return {
        body: data as Record<string, unknown>,
        headers: Object.fromEntries(response.headers),
        status: response.status,
      };
    },
  );
  const api = new Gitlab<false>({
    host: "",
    oauthToken: token,
    requesterFn,
    queryTimeout: null,
    rateLimits: {},
  });
  return { api, project: repoPath, token, webUrl: `${apiUrl.replace(/\/api\/v4$/, "")}/${repoPath}` };
}

export function list<T>(
  schema: z.ZodType<T>,
  call: (paging: Paging) => Promise<unknown>,
  isWanted?: (item: T) => boolean,
): Promise<T[]> {
  return allPages((page) => onePage(schema, call, page), isWanted);
}

export async function onePage<T>(
  schema: z.ZodType<T>,
  call: (paging: Paging) => Promise<unknown>,
  page: number,
): Promise<Page<T>> {
  const { data, paginationInfo } = parse(Paged, await call({ page, perPage: 100, showExpanded: true }));
  return { items: parse(z.array(schema), data), hasMore: paginationInfo.next !== null };
}
