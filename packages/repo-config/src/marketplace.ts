import { posix } from "node:path";
import { isRecord, PLUGIN_NAME, type PluginOffer, type PluginOffers } from "@nightjar/protocol";
import { oneLine } from "./labels.ts";
import { CONFIG_LIMITS, inMib } from "./limits.ts";
import { type Json, listOf, Place, readJson, textOf } from "./place.ts";
import { MANIFEST, type PluginFile } from "./plugin.ts";
import { loadSettings } from "./settings.ts";
import { type FileSource, isOutside, joinPath, Tree } from "./tree.ts";

const MARKETPLACE = ".claude-plugin/marketplace.json";
const PLUGIN_PARTS = /^(SKILL\.md$|(skills|commands|agents)\/.*\.md$|hooks\/hooks\.json$)/;

type Location = Pick<PluginOffer, "url" | "ref" | "path" | "problem">;

export interface Offer extends PluginOffer {
  entry: Json;
}

export interface PluginCopy {
  version: string | null;
  files: (PluginFile & { bytes: Uint8Array })[];
}

const HERE: Location = { url: null, ref: null, path: "", problem: null };

function gitUrlOf({ url, repo }: Json): string {
  const written = textOf(url) || textOf(repo);
  return /^\w[\w.-]*\/[\w.-]+$/.test(written)
    ? `https://github.com/${written.replace(/\.git$/, "")}.git`
    : written;
}

function locate(source: unknown, root: string, pluginRoot: string): Location {
  if (typeof source === "string") {
    const path = joinPath(root, source.startsWith(".") ? "" : pluginRoot, source);
    if (source.includes("://")) return { ...HERE, url: source };
    return isOutside(path) || source.startsWith("/")
      ? { ...HERE, problem: "Its source leads outside the repo." }
      : { ...HERE, path };
  }
  if (!isRecord(source)) return { ...HERE, problem: "It has no source." };
  const kind = textOf(source.source);
  if (!["github", "url", "git", "git-subdir"].includes(kind))
    return {
      ...HERE,
      problem: `Only plugins in git are supported, and its source is ${JSON.stringify(kind)}.`,
    };
  const url = gitUrlOf(source);
  if (url === "") return { ...HERE, problem: "Its source has no URL." };
  return {
    ...HERE,
    url,
    ref: textOf(source.sha) || textOf(source.ref) || null,
    path: joinPath(textOf(source.path)),
  };
}

function toOffer(entry: Json, location: Location, marketplace: string | null): Offer {
  const name = textOf(entry.name);
  const badName = PLUGIN_NAME.test(name)
    ? null
    : "Its name must be 1 to 64 letters, digits, dots, dashes or underscores.";
  const description = oneLine(textOf(entry.description), CONFIG_LIMITS.descriptionChars);
  return {
    ...location,
    name,
    description,
    marketplace,
    entry,
    isWanted: false,
    problem: location.problem ?? badName,
  };
}

function foldersWith(tree: Tree, file: string): string[] {
  return tree
    .paths(/(^|\/)\.claude-plugin\/[^/]+$/)
    .filter((path) => path.endsWith(file))
    .map((path) => joinPath(path, "../.."))
    .sort((a, b) => a.length - b.length)
    .slice(0, CONFIG_LIMITS.nestedFolders);
}

async function offersOfMarketplace(tree: Tree, root: string, problems: string[]): Promise<Offer[]> {
  const path = joinPath(root, MARKETPLACE);
  const read = await readJson(tree, path);
  if ("why" in read) {
    problems.push(`${path}: ${read.why}`);
    return [];
  }
  const { name, plugins, metadata } = read.json;
  const pluginRoot = isRecord(metadata) ? textOf(metadata.pluginRoot) : "";
  return listOf(plugins)
    .map((entry) => (isRecord(entry) ? entry : { name: entry }))
    .map((entry) => toOffer(entry, locate(entry.source, root, pluginRoot), textOf(name) || null));
}

async function offerOfFolder(tree: Tree, path: string, fallbackName: string): Promise<Offer> {
  const read = await readJson(tree, joinPath(path, MANIFEST));
  const { name = posix.basename(path) || fallbackName, description } = "json" in read ? read.json : {};
  return toOffer({ name, description }, { ...HERE, path }, null);
}

function placeOf({ url, path }: Offer): string {
  return [url, path].filter(Boolean).join(" in ") || "the top folder";
}

function firstOfEachName(offers: Offer[], problems: string[]): Offer[] {
  const firsts = new Map<string, Offer>();
  for (const offer of offers) {
    const first = firsts.get(offer.name);
    if (!first) firsts.set(offer.name, offer);
    else if (placeOf(first) !== placeOf(offer))
      problems.push(`${offer.name} at ${placeOf(offer)} is left out, since an earlier plugin has its name.`);
  }
  return [...firsts.values()];
}

/**
 * The plugins in a commit: its marketplaces', and those that none of them lists. With a `fallbackName`, a top
 * folder that only looks like a plugin is one too.
 */
export async function findPlugins(
  files: FileSource,
  fallbackName: string | null,
): Promise<Pick<PluginOffers, "marketplaces" | "problems"> & { plugins: Offer[] }> {
  const tree = new Tree(files);
  const problems: string[] = [];
  const listed = (
    await Promise.all(foldersWith(tree, MARKETPLACE).map((root) => offersOfMarketplace(tree, root, problems)))
  ).flat();
  const folders = foldersWith(tree, MANIFEST).filter(
    (path) => !listed.some((offer) => !offer.url && offer.path === path),
  );
  if (fallbackName && listed.length + folders.length === 0 && tree.paths(PLUGIN_PARTS).length > 0)
    folders.push("");
  const unlisted = await Promise.all(
    folders.map((path) => offerOfFolder(tree, path, fallbackName ?? "plugin")),
  );
  const settings = await loadSettings(new Place(tree));
  const wanted = [...settings.entries("enabledPlugins")].flatMap(([key, { value }]) => (value ? key : []));
  const offers = firstOfEachName([...listed, ...unlisted], problems);
  return {
    problems,
    plugins: offers.map((offer) => ({
      ...offer,
      isWanted: wanted.some((key) => key.replace(/@.*/s, "") === offer.name),
    })),
    marketplaces: [...settings.entries("extraKnownMarketplaces")].flatMap(([name, { value }]) => {
      const { url, ref } = locate(isRecord(value) && (isRecord(value.source) ? value.source : value), "", "");
      return url ? { name, url, ref } : [];
    }),
  };
}

/** Links are replaced by what they lead to. Gives the reason when the folder cannot be copied whole. */
export async function copyPlugin(source: FileSource, folder: string): Promise<PluginCopy | string> {
  const { pluginFiles, pluginBytes } = CONFIG_LIMITS;
  const tree = new Tree(source);
  const { files: paths, unread } = await tree.list(folder);
  if (paths.length > pluginFiles || unread.some(({ isPastLimit }) => isPastLimit))
    return `It has more than ${pluginFiles} files.`;
  if (unread[0]) return `${unread[0].path} cannot be copied. ${unread[0].why}`;
  if (paths.length === 0 || paths[0] === folder) return `There is no folder ${folder}.`;
  const origins = (await Promise.all(paths.map((path) => tree.resolve(path)))).map(textOf);
  const read = await source.read(origins, { fileBytes: pluginBytes, totalBytes: pluginBytes });
  const files = origins.flatMap((origin, index) => {
    const bytes = read.get(origin);
    const path = posix.relative(`/${folder}`, `/${paths[index]}`);
    return bytes ? { path, origin, bytes, isExecutable: source.kinds.get(origin) === "executable" } : [];
  });
  if (files.length < paths.length || files.reduce((sum, { bytes }) => sum + bytes.length, 0) > pluginBytes)
    return `Its files are more than ${inMib(pluginBytes)}.`;
  const manifest = await readJson(tree, joinPath(folder, MANIFEST));
  const version = "json" in manifest ? oneLine(textOf(manifest.json.version), 50) : "";
  return { files, version: version || null };
}
