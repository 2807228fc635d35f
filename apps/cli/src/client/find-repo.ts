import { realpath } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { Repo } from "@nightjar/protocol";
import { allItems, type NightjarClient } from "@nightjar/sdk";
import { askGit, git } from "./git.ts";

const SCP_FORM = /^(?:[^/@]*@)?(\[[^\]]+\]|[^/:]+):(?!\/\/)(.*)$/;

export interface Checkout {
  /** The top of the work tree. */
  root: string;
  /** Where the repo can be reached: its own folders, with no remote's name, and then `origin` first. */
  places: { remote: string | null; key: string }[];
}

/** The same for every spelling of one repo. It leaves out the port, which differs between SSH and HTTP. */
export function remoteKey(address: string, from = "/"): string {
  const bare = (path: string): string => path.replace(/\/+$/, "").replace(/\/?\.git$/, "");
  const url = URL.parse(address.trim().replace(SCP_FORM, "ssh://$1/$2"));
  if (!url) return resolve(from, address).replace(/\/\.git$/, "");
  const path = percentDecode(url.pathname);
  if (url.protocol === "file:") return remoteKey(path);
  return `${url.hostname}/${bare(path).replace(/^\/+/, "")}`.toLowerCase();
}

async function remotesOf(root: string): Promise<Checkout["places"]> {
  // As written and as `insteadOf` rewrites them: either may be the registered spelling.
  const written = (await askGit(root, ["config", "--get-regexp", "^remote\\..*\\.url$"])) ?? "";
  const found = [
    ...written.matchAll(/^remote\.(.*?)\.url (.*)$/gm),
    ...(await git(root, ["remote", "-v"])).matchAll(/^(\S+)\t(.*) \((?:fetch|push)\)/gm),
  ];
  const places = found.map(async ([, remote = "", url = ""]) => {
    const key = remoteKey(url, root);
    return { remote, key: key.startsWith("/") ? await realpath(key).catch(() => key) : key };
  });
  const all = await Promise.all(places);
  return all.toSorted((a, b) => Number(b.remote === "origin") - Number(a.remote === "origin"));
}

/** Null outside a git work tree. */
export async function readCheckout(folder: string): Promise<Checkout | null> {
  const root = await askGit(folder, ["rev-parse", "--show-toplevel"]);
  if (!root) return null;
  // A linked work tree belongs to the repo of its main one.
  const common = resolve(root, await git(root, ["rev-parse", "--git-common-dir"]));
  const main = basename(common) === ".git" ? dirname(common) : common;
  const own = [root, main].map((key) => ({ remote: null, key }));
  return { root, places: [...own, ...(await remotesOf(root))] };
}

/** How a checkout reaches a repo: `remote` is null when it is that repo. */
export function placeOf(checkout: Checkout, repo: Repo): Checkout["places"][number] | undefined {
  return checkout.places.find(({ key }) => key === remoteKey(repo.url));
}

function onlyOne(repos: Repo[], what: string): Repo | undefined {
  if (repos.length <= 1) return repos[0];
  const lines = repos.map(({ id, name, url }) => `  ${id}  ${name}  ${url}`);
  throw new Error([`Several repos match ${what}. Pass one's id with --repo:`, ...lines].join("\n"));
}

function registered(repos: Repo[]): string {
  if (repos.length === 0) return "No repo is registered yet: add one on the web app's Repos page.";
  const names = repos.slice(0, 20).map(({ name }) => name);
  return `Pass --repo with one of: ${names.join(", ")}${repos.length > names.length ? ", …" : "."}`;
}

/** The repo that `named` gives the id, name or URL of, or else the one that the folder is a checkout of. */
export async function findRepo(client: NightjarClient, folder: string, named?: string): Promise<Repo> {
  const [repos, checkout] = await Promise.all([
    allItems((after) => client.listRepos({ after })),
    named === undefined ? readCheckout(folder) : null,
  ]);
  const at = (key: string): Repo[] => repos.filter(({ url }) => remoteKey(url) === key);
  if (named !== undefined) {
    const called = repos.filter(({ id, name }) => id === named || name.toLowerCase() === named.toLowerCase());
    const repo = onlyOne(called, `"${named}"`) ?? onlyOne(at(remoteKey(named, folder)), `"${named}"`);
    if (repo) return repo;
    throw new Error(`No repo is called "${named}". ${registered(repos)}`);
  }
  if (!checkout) throw new Error(`${folder} is not in a git checkout. ${registered(repos)}`);
  for (const { key } of checkout.places) {
    const repo = onlyOne(at(key), "this checkout");
    if (repo) return repo;
  }
  throw new Error(`No registered repo has the path or a remote of ${checkout.root}. ${registered(repos)}`);
}
