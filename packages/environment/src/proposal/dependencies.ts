import { parse as parseIni } from "ini";
import { at, entriesAt, nameOf, submodulePaths, textAt } from "../files.ts";
import type { Survey } from "./survey.ts";

const CONFIGURATION =
  /^(\.npmrc|\.yarnrc(\.yml)?|pyproject\.toml|uv\.toml|pip\.conf|.*requirements.*\.txt|pom\.xml)$/;
const ELSEWHERE = /^(\.cargo\/config\.toml|requirements\/[^/]+\.txt)$/;

/** Notes on what comes from elsewhere than the tools' usual registries. */
export async function noteDependencies(survey: Survey): Promise<void> {
  const seen = new Set<string>();
  const paths = [
    ...survey.paths(CONFIGURATION),
    ...[...survey.files.ids.keys()].filter((path) => ELSEWHERE.test(path)),
  ];
  for (const path of new Set(paths)) {
    for (const address of await registriesIn(survey, path)) {
      // The host alone: an address may hold a password.
      const host = URL.parse(textAt(address)?.replace(/^sparse\+/, "") ?? "")?.host;
      if (!host || seen.has(host)) continue;
      seen.add(host);
      survey.notes.add(
        `${path} names the registry ${host}. Allow that host and, if it is private, add a proxy secret for it, so that the agent never holds the token.`,
      );
    }
  }
  const submodules = await submodulePaths(survey.files);
  if (submodules.length > 0)
    survey.notes.add(
      `The submodules (${submodules.join(", ")}) are fetched before setup. Their hosts must be allowed, and a private one needs a read-only credential.`,
    );
  for (const path of survey.paths(/^\.gitattributes$/)) {
    if (/^[^#\n]*\bfilter=lfs\b/m.test(await survey.text(path)))
      survey.notes.add(`${path} keeps files in Git LFS. Rehearse to see that the checks get their content.`);
  }
}

async function registriesIn(survey: Survey, path: string): Promise<unknown[]> {
  const name = nameOf(path);
  const text = await survey.text(path);
  const captures = (pattern: RegExp): unknown[] => [...text.matchAll(pattern)].map((match) => match[1]);
  if (name === ".npmrc")
    return Object.entries(parseIni(text)).flatMap(([key, value]) =>
      /(^|:)registry$/.test(key) ? [value] : [],
    );
  if (name === ".yarnrc") return captures(/^[^#\s]*registry"? +"?([^\s"]+)/gm);
  if (name === "pom.xml") {
    const downloads = text
      .split(/<\/?(?:repositories|pluginRepositories)>/)
      .filter((_, i) => i % 2 === 1)
      .join("");
    return [...downloads.matchAll(/<url>\s*([^<\s]+)/g)].map((match) => match[1]);
  }
  if (!/\.(toml|yml)$/.test(name)) return captures(/^[ \t]*(?:-i|(?:--)?(?:extra-)?index-url)[ =]+(\S+)/gm);
  const data = await survey.data(path);
  const each = (table: unknown, key: string): unknown[] =>
    entriesAt(table).map(([, entry]) => at(entry, key));
  const uv = name === "uv.toml" ? data : at(data, "tool", "uv");
  return [
    [at(data, "npmRegistryServer"), each(at(data, "npmScopes"), "npmRegistryServer")],
    [at(uv, "index-url"), at(uv, "extra-index-url"), each(at(uv, "index"), "url")],
    each(at(data, "tool", "poetry", "source"), "url"),
    [each(at(data, "registries"), "index"), each(at(data, "source"), "registry")],
  ].flat(2);
}
