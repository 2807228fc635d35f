import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, isAbsolute, join, resolve, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { fileURLToPath } from "node:url";
import { INPUT_LIMITS } from "@nightjar/protocol";
import { tryGit } from "./git.ts";
import { asOwnerOf, OTHER_OWNER_ADVICE } from "./local-repo.ts";

export type RemoteKind = "http" | "ssh" | "path";
export type ParsedRemote =
  { ok: true; url: string; name: string; kind: RemoteKind } | { ok: false; message: string };

const FORMS =
  "Use https://host/team/repo.git, git@host:team/repo.git, ssh://git@host/team/repo.git or an absolute path.";
const NO_SECRET =
  "Take the user name, password or token out of the URL, and save it as the repo's credential.";
const SCP_FORM = /^(?:\w[\w.+-]*@)?(?:\w[\w.-]*|\[[\da-f:]+\]):(?<path>[\w~/.][^\s@]*)$/i;

function refuse(message: string): ParsedRemote {
  return { ok: false, message };
}

function accept(kind: RemoteKind, url: string, path: string): ParsedRemote {
  const name = basename(path.replace(/\/?\.git\/*$/, "")).slice(0, INPUT_LIMITS.nameChars);
  return { ok: true, url, name: name.toWellFormed().trim() || "repo", kind };
}

/** The kind of a URL that `parseRemoteUrl` gave. */
export function kindOf(url: string): RemoteKind {
  if (isAbsolute(url)) return "path";
  return /^https?:\/\//.test(url) ? "http" : "ssh";
}

/** The parts of an SSH URL that `parseRemoteUrl` gave. */
export function sshAddressOf(url: string): { login: string; port: string; path: string } {
  const bare = (login: string): string => login.replace(/[[\]]/g, "");
  if (url.startsWith("ssh://")) {
    const { username, hostname, port, pathname } = new URL(url);
    return {
      login: bare(username ? `${username}@${hostname}` : hostname),
      port,
      path: percentDecode(pathname),
    };
  }
  const path = SCP_FORM.exec(url)?.groups?.path ?? "";
  return { login: bare(url.slice(0, -path.length - 1)), port: "", path };
}

export async function parseRemoteUrl(url: string, localRepoFolders: string[]): Promise<ParsedRemote> {
  const text = url.trim();
  if (/\p{Cc}/u.test(text)) return refuse(`The URL holds a line break or control character. ${FORMS}`);
  if (isAbsolute(text)) return parsePath(text, localRepoFolders);
  if (text.startsWith("~/")) return parsePath(join(homedir(), text.slice(2)), localRepoFolders);
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(text)) return parseWithScheme(text, localRepoFolders);
  const path = /^(https?|ssh|file|git):/i.test(text) ? undefined : SCP_FORM.exec(text)?.groups?.path;
  return path
    ? accept("ssh", text.replace(/(?<=[^:/])\/+$/, ""), path)
    : refuse(`That is not a git URL. ${FORMS}`);
}

async function parseWithScheme(text: string, localRepoFolders: string[]): Promise<ParsedRemote> {
  const url = URL.parse(text);
  if (!url) return refuse(`That is not a valid URL. ${FORMS}`);
  if (url.protocol === "file:") return parseFileUrl(url, localRepoFolders);
  const kind = { "http:": "http" as const, "https:": "http" as const, "ssh:": "ssh" as const }[url.protocol];
  if (!kind) return refuse(`Nightjar does not fetch over ${url.protocol}//. ${FORMS}`);
  // Forges accept a token in the place of the user name, so an HTTP URL may hold neither.
  if (url.password || (kind === "http" && url.username)) return refuse(NO_SECRET);
  if (/[?#]/.test(text))
    return refuse("Take the part from ? or # out of the URL. Save a token as the repo's credential.");
  if (!/^(\w[\w.+-]*)?$/.test(url.username) || !/^(\w[\w.-]*|\[.*\])$/.test(url.hostname)) {
    return refuse(`The URL's user or host is not valid. ${FORMS}`);
  }
  const path = url.pathname.replace(/\/+$/, "");
  if (path === "") return refuse(`The URL names no repo. ${FORMS}`);
  url.pathname = path;
  return accept(kind, url.href, path);
}

async function parseFileUrl(url: URL, localRepoFolders: string[]): Promise<ParsedRemote> {
  const path = await Promise.try(() => fileURLToPath(url)).catch(() => null);
  return path ? parsePath(path, localRepoFolders) : refuse("Write a file URL as file:///absolute/path.");
}

function isWithin(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

async function liesUnder(path: string, folders: string[]): Promise<boolean> {
  const roots = await Promise.all(folders.map((folder) => realpath(folder).catch(() => null)));
  return roots.some((root) => root !== null && isWithin(path, root));
}

async function parsePath(given: string, folders: string[]): Promise<ParsedRemote> {
  if (folders.length === 0) {
    return refuse(
      "Repos cannot be registered by path here. Use a URL, or set NIGHTJAR_LOCAL_REPOS to their folder.",
    );
  }
  const allowed = `${folders.join(" or ")}. Check the path, or add its folder to NIGHTJAR_LOCAL_REPOS.`;
  const written = resolve(given);
  const path = await realpath(written).catch(() => null);
  if (path === null || !(await liesUnder(path, folders))) {
    // The path as written chooses the answer, so that it tells nothing of what exists outside.
    const looksInside =
      folders.some((folder) => isWithin(written, folder)) || (await liesUnder(written, folders));
    return refuse(
      looksInside
        ? `There is no such folder, or it is a link that leads outside ${allowed}`
        : `That path is outside the allowed folders. It must lie under ${allowed}`,
    );
  }

  const found = await tryGit(
    ["-C", path, "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-cdup"],
    {
      wrapper: await asOwnerOf(path),
    },
  );
  if (/dubious ownership|unsafe repository/.test(found.complaint)) return refuse(OTHER_OWNER_ADVICE);
  if (!found.ok) return refuse(`${path} is not a git repo. Run "git init" there, or choose another folder.`);
  const [gitDir = "", commonDir = "", wayUp] = found.stdout.toString().trimEnd().split("\n");
  if (wayUp) return refuse(`${path} is inside a repo. Register its top folder, ${resolve(path, wayUp)}.`);
  if (path.startsWith(gitDir + sep)) return refuse(`${path} is inside a repo. Register ${gitDir}.`);
  if (!(await liesUnder(await realpath(resolve(path, commonDir)), folders))) {
    return refuse(`This repo keeps its git folder outside ${allowed}`);
  }
  return accept("path", path, path);
}
