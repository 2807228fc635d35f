import {
  entriesAt,
  folderOf,
  namedFiles,
  nameOf,
  type RepoFiles,
  readText,
  tryData,
} from "@nightjar/environment";
import type { Check } from "@nightjar/protocol";

const RECIPE = /(makefile|justfile|taskfile\.ya?ml|\.mk|mvnw|gradlew)$/i;
const IN_A_TOOL_FOLDER = /(^|\/)(scripts?|tools|hack|\.?ci)\//;
const NAMED_FOR_CHECKING =
  /(^|[._-])((run)?(tests?|checks?)|lint|verify|smoke|ci|config(?=\.\w+$))([._-]|$)/i;
const IN_A_SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg|internal)\//;
const PACKAGE_MANAGER = /\b(npm|pnpm|yarn|bun|turbo|nx|lerna)\b/;

function isNamedForChecking(path: string): boolean {
  return (
    NAMED_FOR_CHECKING.test(nameOf(path)) && !IN_A_SOURCE_FOLDER.test(path) && !path.startsWith("config.")
  );
}

/** The scripts of each package that holds the path, any of which a workspace's check may run. */
async function packageScriptsOver(files: RepoFiles, path: string): Promise<string[]> {
  const folder = folderOf(path);
  const manifest = await tryData(files, folder ? `${folder}/package.json` : "package.json");
  const own = entriesAt(manifest, "scripts").map(([, script]) => String(script));
  return folder ? [...own, ...(await packageScriptsOver(files, folder))] : own;
}

/** Those of `paths` that drive a check. The other files that it names are what it looks at. */
export async function driversAmong(paths: string[], checks: Check[], files: RepoFiles): Promise<Set<string>> {
  const commands = checks.map(({ folder = ".", command }) => `cd '${folder}'\n${command}`).join("\n");
  const named = await namedFiles(files, commands);
  const recipes = await Promise.all(
    [...named].filter((path) => RECIPE.test(path)).map((path) => readText(files, path)),
  );
  const drivers = new Set<string>();
  for (const path of paths) {
    if (named.has(path) && (RECIPE.test(path) || IN_A_TOOL_FOLDER.test(path))) drivers.add(path);
    if (!isNamedForChecking(path)) continue;
    const scripts = PACKAGE_MANAGER.test(commands) ? await packageScriptsOver(files, path) : [];
    if (named.has(path) || [...recipes, ...scripts].some((text) => text?.includes(nameOf(path))))
      drivers.add(path);
  }
  return drivers;
}
