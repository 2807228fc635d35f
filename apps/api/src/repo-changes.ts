import { isAbsolute } from "node:path";
import type {
  CreateRepoRequest,
  CredentialRequest,
  GitCredential,
  UpdateRepoRequest,
} from "@nightjar/protocol";
import { InvalidFieldError, type RepoChanges } from "@nightjar/store";
import { makeDeployKey, parseRemoteUrl, type Remote } from "@nightjar/workspace";
import { imageChanges } from "./image-login.ts";
import { checkSettings } from "./settings-check.ts";

/** Where a credential would be sent, for a URL that `parseRemoteUrl` gave. Null for a path. */
function destinationOf(url: string): string | null {
  if (isAbsolute(url)) return null;
  const scpHost = /^(?:[^@:]*@)?(\[.*?\]|[^:]*):(?!\/\/)/.exec(url)?.[1];
  if (!/^(https?|ssh):\/\//.test(url)) return `ssh://${scpHost ?? url}`.toLowerCase();
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`.toLowerCase();
}

function checkSuits(url: string, { type }: CredentialRequest | GitCredential): void {
  const destination = destinationOf(url);
  if (destination === null)
    throw new InvalidFieldError("credential", "has no use for a repo registered by path");
  const isSsh = destination.startsWith("ssh:");
  if (isSsh === (type === "deployKey")) return;
  const advice = isSsh ? "must be a deploy key for an SSH URL" : "must be a token for an HTTP or HTTPS URL";
  throw new InvalidFieldError("credential", advice);
}

async function parseUrl(url: string, localRepoFolders: string[]): Promise<{ url: string; name: string }> {
  const parsed = await parseRemoteUrl(url, localRepoFolders);
  if (!parsed.ok) throw new InvalidFieldError("url", parsed.message);
  return parsed;
}

async function toCredential(url: string, request: CredentialRequest | null): Promise<GitCredential | null> {
  if (request === null) return null;
  checkSuits(url, request);
  if (request.type === "token") return request;
  const key = await makeDeployKey(request.privateKey);
  if (!key.ok) throw new InvalidFieldError("credential.privateKey", key.message);
  return { type: "deployKey", privateKey: key.privateKey, publicKey: key.publicKey };
}

export async function newRepo(
  request: CreateRepoRequest,
  localRepoFolders: string[],
): Promise<RepoChanges & { name: string; url: string }> {
  checkSettings(request.settings, "repo");
  const { url, name } = await parseUrl(request.url, localRepoFolders);
  const image = imageChanges({ image: null, imageLogin: null }, request);
  return { name, ...request, ...image, url, credential: await toCredential(url, request.credential ?? null) };
}

/** The URL and credential are written as a pair, so that two changes at once cannot mix theirs. */
export async function repoChanges(
  saved: Remote,
  request: UpdateRepoRequest,
  localRepoFolders: string[],
): Promise<RepoChanges> {
  const { url: givenUrl = saved.url, credential, ...others } = request;
  checkSettings(request.settings, "repo");
  if (givenUrl === saved.url && credential === undefined) return others;
  const { url } = givenUrl === saved.url ? saved : await parseUrl(givenUrl, localRepoFolders);
  if (credential !== undefined) return { ...others, url, credential: await toCredential(url, credential) };
  if (saved.credential && destinationOf(url) !== destinationOf(saved.url)) {
    throw new InvalidFieldError(
      "credential",
      "must be given again, or removed, when the URL's scheme, host or port changes",
    );
  }
  return { ...others, url, credential: saved.credential };
}
