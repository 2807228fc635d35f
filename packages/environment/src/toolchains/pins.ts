import semver from "semver";
import type { RepoFiles } from "../contract.ts";
import { at, entriesAt, folderOf, inFolder, nameOf, readText, textAt, tryData } from "../files.ts";
import { projectFiles } from "../project-folders.ts";
import { isTool, type Tool } from "./tools.ts";

export interface Pin {
  tool: Tool;
  path: string;
  /** As the file has it. */
  text: string;
  /** The versions that meet it, as a semver range. Null when the text is not understood. */
  range: string | null;
  /** The version for mise, when the pin names one and not a range. It is safe in a command. */
  install: string | null;
}

const VERSION_FILES = new Map<string, Tool>([
  [".nvmrc", "node"],
  [".node-version", "node"],
  [".python-version", "python"],
  [".go-version", "go"],
  [".java-version", "java"],
]);
/** Within a folder, an earlier one wins. */
const NAMES = [
  ...["mise.toml", ".mise.toml", ".tool-versions", ...VERSION_FILES.keys()],
  ...["rust-toolchain", "rust-toolchain.toml", "package.json", "pyproject.toml", "go.work", "go.mod"],
];
const NODE_LOCKFILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"];
const ALIASES = new Map([
  ["nodejs", "node"],
  ["golang", "go"],
]);
/** From Node 4 on, every second release. */
const NODE_CODENAMES = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton".split(
  " ",
);
const MAX_FILES = 50;
const MAX_PIN_CHARS = 100;

export interface Pins {
  /** From the top down. */
  pins: Pin[];
  /** A sentence for each file that pins other tools. */
  unsupported: string[];
  /** A sentence for each file that cannot be parsed. */
  broken: string[];
}

export async function readPins(files: RepoFiles): Promise<Pins> {
  const isMember = (path: string): boolean =>
    path.endsWith("/package.json") &&
    !NODE_LOCKFILES.some((name) => files.ids.has(inFolder(folderOf(path), name)));
  const folders = projectFiles(files, new RegExp(`^(${NAMES.map(RegExp.escape).join("|")})$`)).map(folderOf);
  const paths = [...new Set(folders)]
    .flatMap((folder) => NAMES.map((name) => inFolder(folder, name)))
    .filter((path) => files.ids.has(path) && !isMember(path));
  const pins: Pin[] = [];
  const unsupported: string[] = [];
  const broken: string[] = [];
  for (const path of paths.slice(0, MAX_FILES)) {
    const others: string[] = [];
    for (const [name, given] of await entriesOf(files, path, broken)) {
      const tool = ALIASES.get(name) ?? name.replace(/^core:/, "");
      const text = given?.trim().slice(0, MAX_PIN_CHARS);
      if (!text || text === "system") continue;
      if (isTool(tool)) pins.push({ tool, path, text, ...understand(tool, text, nameOf(path)) });
      else others.push(name);
    }
    if (others.length > 0)
      unsupported.push(
        `${path} also pins ${others.join(", ")}. Nightjar does not install those versions: do so in setup if the checks need them.`,
      );
  }
  return { pins, unsupported, broken };
}

async function entriesOf(
  files: RepoFiles,
  path: string,
  broken: string[],
): Promise<[tool: string, text: string | undefined][]> {
  const name = nameOf(path);
  const text = (await readText(files, path)) ?? "";
  const lines = text
    .split("\n")
    .map((line) => line.replace(/#.*/, "").trim().split(/\s+/))
    .filter(([first]) => first !== "");
  const tool = VERSION_FILES.get(name);
  if (tool) return [[tool, lines[0]?.[0]]];
  if (name === ".tool-versions") return lines.map(([first = "", version]) => [first, version]);
  if (name.startsWith("go.")) return [["go", lines.find(([first]) => first === "go")?.[1]]];
  if (name === "rust-toolchain" && !text.includes("=")) return [["rust", lines[0]?.[0]]];
  const data = await tryData(files, path, (message) => broken.push(message));
  if (name.startsWith("rust-toolchain")) return [["rust", textAt(data, "toolchain", "channel")]];
  if (name === "package.json")
    return [["node", textAt(data, "volta", "node") ?? textAt(data, "engines", "node")]];
  if (name === "pyproject.toml")
    return [
      [
        "python",
        textAt(data, "project", "requires-python") ??
          textAt(data, "tool", "poetry", "dependencies", "python"),
      ],
    ];
  return entriesAt(data, "tools").map(([key, value]) => {
    const first = Array.isArray(value) ? value[0] : value;
    const version = at(first, "version") ?? first;
    return [key, typeof version === "number" ? String(version) : textAt(version)];
  });
}

function understand(tool: Tool, text: string, file: string): Pick<Pin, "range" | "install"> {
  const range = (given: string): Pick<Pin, "range" | "install"> => ({
    range: semver.validRange(given),
    install: null,
  });
  if (file === "package.json") return range(text);
  if (file === "pyproject.toml") return range(fromPythonRange(text));
  if (file.startsWith("go.")) return range(`>=${text.replace(/(rc|beta)\d+$/, "")}`);
  if (/^(latest|stable|node|lts(\/\*)?)$/.test(text)) return range("*");
  if (tool === "rust" && /^(nightly|beta)(-\d{4}-\d\d-\d\d)?$/.test(text))
    return { range: "*", install: text };
  if (tool === "java") {
    // Vendors number their builds in their own ways, so only the release counts.
    const release = text.match(/^(?:[a-z][a-z\d]*-)*(?:1\.)?(\d+)/)?.[1];
    return release ? { range: release, install: `temurin-${release}` } : { range: null, install: null };
  }
  const codename = tool === "node" ? NODE_CODENAMES.indexOf(text.toLowerCase().replace(/^lts[/-]/, "")) : -1;
  const version =
    codename >= 0
      ? String(4 + 2 * codename)
      : text.match(/^(?:v|go|c?python[-@]?|prefix:)?(\d+(\.\d+){0,2})(\.x)*$/)?.[1];
  return version && semver.validRange(version)
    ? { range: version, install: version }
    : range(/^[<>^~]/.test(text) ? text : "?");
}

/** PEP 440 or Poetry's syntax. What `!=` excludes is let through. */
function fromPythonRange(text: string): string {
  return text
    .replace(/!=\s*[\d.*]+|(?<=\d)(a|b|rc|\.dev)\d+/g, "")
    .replace(/~=\s*(\d+\.\d+)(\.\d+)?/g, (_, line, patch) => (patch ? `~${line}${patch}` : `^${line}`))
    .replace(/>\s*(\d+\.\d+)(?![.\d])/g, ">$1.0")
    .replace(/={2,3}/g, "=")
    .replaceAll(",", " ");
}
