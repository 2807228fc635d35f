import { ForgeError, type ForgeType, type RepoLocation } from "./contract.ts";

const API_PATHS: Record<ForgeType, string> = { github: "/api/v3", gitlab: "/api/v4", gitea: "/api/v1" };
const SCP_FORM = /^(?:[^@/]+@)?(\[[^\]]+\]|[^:/]+):(?!\/\/)\/?(.+)$/;
/** These serve ssh on port 443 for the host that follows the first dot. */
const SSH_ALIAS = /^(?:ssh(?=\.github\.com$)|altssh(?=\.gitlab\.com$))\./;

function parseRemote(remoteUrl: string): URL {
  const url = URL.parse(remoteUrl.trim().replace(SCP_FORM, "ssh://$1/$2"));
  // The URL stays out of the message, since it may hold a password.
  if (!url?.hostname || !/^(https?|ssh|git|git\+ssh):$/.test(url.protocol))
    throw new ForgeError("invalid", "A forge needs a repo with an http, https or ssh URL.");
  return url;
}

function defaultApiUrl(type: ForgeType, site: URL, subPath: string[]): string {
  const host = site.host.replace(/^www\.(?=github\.com$)/, "");
  if (type === "github" && (host === "github.com" || host.endsWith(".ghe.com"))) return `https://api.${host}`;
  return [site.origin, ...subPath].join("/") + API_PATHS[type];
}

/**
 * Pass `apiUrl` where the remote cannot tell it: for GitLab under a sub-path, which looks like a group,
 * and for an ssh remote whose site is not at the root of the same host's port 443.
 */
export function locateRepo(type: ForgeType, remoteUrl: string, apiUrl?: string): RepoLocation {
  const remote = parseRemote(remoteUrl);
  const isWeb = remote.protocol.startsWith("http");
  const site = isWeb ? remote : new URL(`https://${remote.hostname.replace(SSH_ALIAS, "")}`);
  const api = apiUrl?.replace(/\/+$/, "");
  if (api !== undefined && !/^https?:$/.test(URL.parse(api)?.protocol ?? ""))
    throw new ForgeError("invalid", "The API's URL must start with https:// or http://.");

  const segments = remote.pathname
    .replace(/(\.git)?\/*$/, "")
    .split("/")
    .filter(Boolean);
  const apiRoot = api ? new URL(api).pathname.split("/").filter(Boolean).slice(0, -2) : [];
  const isUnderApiRoot = isWeb && apiRoot.every((segment, index) => segments[index] === segment);
  const start = type === "gitlab" ? (isUnderApiRoot ? apiRoot.length : 0) : Math.max(segments.length - 2, 0);
  const path = segments.slice(start);
  if (path.length < 2) throw new ForgeError("invalid", "The repo's URL must end in its owner and its name.");
  return {
    apiUrl: api ?? defaultApiUrl(type, site, isWeb ? segments.slice(0, start) : []),
    repoPath: path.join("/"),
  };
}
