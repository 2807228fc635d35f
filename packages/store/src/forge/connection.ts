import {
  type ForgeAuth,
  ForgeError,
  type ForgeOptions,
  locateRepo,
  openForge,
  type RepoLocation,
} from "@nightjar/forges";
import type { ForgeType, GitCredential, RepoForge } from "@nightjar/protocol";
import type { Forge as ForgeRow, Repo as RepoRow } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import type { Secrets } from "../secrets.ts";

export type RepoWithForge = RepoRow & { forge: ForgeRow | null };
type TriggerSettings = Pick<RepoForge, "triggers" | "label" | "mention" | "maxFollowUps">;

/** All that is needed to work with a repo's forge. The token or key is in the clear. */
export interface ForgeConnection extends TriggerSettings {
  repoId: string;
  options: ForgeOptions;
  /** Changes when issues and pull requests with the same numbers would be other ones. */
  place: string;
  /** No admin asked for it: it follows from the repo's host and git token. */
  isImplied: boolean;
}

export type Place = Pick<ForgeConnection, "repoId" | "place">;

/** What is sealed. The hosts go with the secret, so that no change elsewhere can send it to others. */
export interface BoundAuth {
  auth: ForgeAuth;
  hosts: string;
}

export interface ResolvedForge extends TriggerSettings {
  type: ForgeType | null;
  location: RepoLocation | null;
  /** Null for the repo's git token. */
  ownAuth: ForgeAuth | null;
  /** Null without a type, and with a problem. */
  connection: ForgeConnection | null;
  problem: { field: "type" | "auth"; message: string } | null;
}

export const TRIGGER_DEFAULTS: TriggerSettings = {
  triggers: "off",
  label: "nightjar",
  mention: "nightjar",
  maxFollowUps: 5,
};
export const NO_FORGE = "none";

const KNOWN_HOSTS = new Map<string | undefined, ForgeType>([
  ["github.com", "github"],
  ["www.github.com", "github"],
  ["gitlab.com", "gitlab"],
]);

export async function readWithForge(db: Transaction, id: string): Promise<RepoWithForge> {
  const row = await db.repo.findUnique({ where: { id }, include: { forge: true } });
  if (!row) throw new NotFoundError("repo", id);
  return row;
}

function webOriginOf(url: string): string | null {
  return /^https?:/i.test(url) ? (URL.parse(url)?.origin ?? null) : null;
}

/** The remote counts too, since an App's tokens also go there. */
export function hostsOf(remoteUrl: string, { apiUrl }: RepoLocation): string {
  return `${webOriginOf(apiUrl)} ${webOriginOf(remoteUrl)}`;
}

export function placeOf({ apiUrl, repoPath }: RepoLocation): string {
  return `${apiUrl} ${repoPath}`.toLowerCase();
}

function gitTokenOf({ id, sealedCredential }: RepoRow, secrets: Secrets): string | null {
  const credential: GitCredential | null = JSON.parse(
    sealedCredential ? secrets.open(sealedCredential, id) : "null",
  );
  return credential?.type === "token" ? credential.token : null;
}

function typeOf({ forge, url }: RepoWithForge, hasAuth: boolean): ForgeType | null {
  if (forge?.type) return forge.type === NO_FORGE ? null : (forge.type as ForgeType);
  return hasAuth ? (KNOWN_HOSTS.get(URL.parse(url)?.host) ?? null) : null;
}

/** The auth to use, or why there is none. */
function usableAuth(
  { type, url, location }: { type: ForgeType; url: string; location: RepoLocation },
  bound: BoundAuth | null,
  gitToken: string | null,
): ForgeAuth | string {
  if (bound?.auth.type === "githubApp" && type !== "github") return "A GitHub App works only with GitHub.";
  if (bound) {
    return bound.hosts === hostsOf(url, location)
      ? bound.auth
      : "The forge's token or key was given for another host. Give it again.";
  }
  if (gitToken === null) return "The repo has no git token, so the forge needs a token of its own.";
  return hostsOf(url, location) === hostsOf(url, locateRepo(type, url))
    ? { type: "token", token: gitToken }
    : "The repo's git token is not sent to another host. Give the forge a token of its own.";
}

export function resolveForge(repo: RepoWithForge, secrets: Secrets): ResolvedForge {
  const { id: repoId, url, forge } = repo;
  const { triggers, label, mention, maxFollowUps } = forge ?? TRIGGER_DEFAULTS;
  const settings = { triggers: triggers as RepoForge["triggers"], label, mention, maxFollowUps };
  const bound: BoundAuth | null = JSON.parse(
    forge?.sealedAuth ? secrets.open(forge.sealedAuth, `${repoId}/forge/auth`) : "null",
  );
  const gitToken = gitTokenOf(repo, secrets);
  const type = typeOf(repo, bound !== null || gitToken !== null);
  const unusable = { ...settings, type, ownAuth: bound?.auth ?? null, location: null, connection: null };
  if (type === null) return { ...unusable, problem: null };
  try {
    const location = locateRepo(type, url, forge?.apiUrl ?? undefined);
    const auth = usableAuth({ type, url, location }, bound, gitToken);
    if (typeof auth === "string") return { ...unusable, location, problem: { field: "auth", message: auth } };
    const options = { type, auth, ...location };
    const connection = { ...settings, repoId, place: placeOf(location), isImplied: forge === null, options };
    return { ...unusable, location, connection, problem: null };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return { ...unusable, problem: { field: "type", message: error.message } };
  }
}

/** Each call has a new client, and so a token with its whole hour ahead of it. */
export function gitTokenSource(
  { connection }: ResolvedForge,
  remoteUrl: string,
): (() => Promise<GitCredential>) | undefined {
  if (connection?.options.auth.type !== "githubApp" || webOriginOf(remoteUrl) === null) return undefined;
  return async () => {
    const { username, password } = await (await openForge(connection.options)).gitCredential();
    return { type: "token", username, token: password };
  };
}
