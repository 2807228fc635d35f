import { readAll } from "./machine.ts";
import { cleanUrls, configHome, type PackageTool } from "./tool.ts";

/** Python's INI takes a colon too, and continues a value on indented lines. */
const SETTING = /^([\w-]+)[ \t]*[=:](.*(?:\r?\n[ \t]+\S.*)*)/gm;

/** From the sections that `pip install` reads, the stronger one last. */
function settingsIn(text: string): [string, string][] {
  const sections = text.replace(/^[ \t]*[#;].*\r?\n?/gm, "").split(/^(?=\[)/m);
  return ["[global]", "[install]"]
    .flatMap((title) => sections.filter((section) => section.startsWith(title)))
    .flatMap((section) => [...section.matchAll(SETTING)])
    .map(([, key = "", value = ""]) => [key.toLowerCase().replaceAll("_", "-"), value]);
}

export const pip: PackageTool = {
  name: "pip",
  userFile: (env) => `${configHome(env)}/pip/pip.conf`,
  async read(machine) {
    const { env } = machine;
    const files = await readAll(machine, [
      ...["/etc/xdg/pip/pip.conf", "/etc/pip.conf", `${env.HOME}/.pip/pip.conf`],
      ...[pip.userFile(env), env.PIP_CONFIG_FILE],
    ]);
    const saved = new Map(files.flatMap(settingsIn));
    const wordsOf = (key: string): string[] =>
      (env[`PIP_${key.toUpperCase().replaceAll("-", "_")}`] || saved.get(key))?.match(/\S+/g) ?? [];
    const index = cleanUrls(wordsOf("index-url"));
    const extras = cleanUrls(wordsOf("extra-index-url"));
    const urls = [...index, ...extras];
    // pip ignores an index on plain HTTP unless its host is trusted.
    const trusted = wordsOf("trusted-host").filter((host) =>
      urls.some((url) => url.startsWith(`http://${host}`)),
    );
    const lines = Object.entries({ "index-url": index, "extra-index-url": extras, "trusted-host": trusted })
      .filter(([, words]) => words.length > 0)
      .map(([key, words]) => `${key} = ${words.join(" ")}\n`);
    return { urls, text: `[global]\n${lines.join("")}` };
  },
};
