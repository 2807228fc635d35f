import { parse } from "ini";
import { type Machine, readAll } from "./machine.ts";
import { cleanUrl, type PackageTool } from "./tool.ts";

const REGISTRY_KEY = /^(@[\w.-]+:)?registry$/;

function variables(env: Machine["env"]): Record<string, string | undefined> {
  const own = Object.entries(env).filter(([name, value]) => /^npm_config_/i.test(name) && value);
  return Object.fromEntries(
    own.map(([name, value]) => [name.toLowerCase().replace("npm_config_", ""), value]),
  );
}

export const npm: PackageTool = {
  name: "npm",
  userFile: (env) => variables(env).userconfig ?? `${env.HOME}/.npmrc`,
  async read(machine) {
    const given = variables(machine.env);
    const prefixes = given.prefix ? [given.prefix] : machine.nodePrefixes;
    const globals = given.globalconfig ? [given.globalconfig] : prefixes.map((path) => `${path}/etc/npmrc`);
    const files = await readAll(machine, ["/etc/npmrc", ...globals, npm.userFile(machine.env)]);
    const settings: Record<string, unknown> = Object.assign({}, ...files.map((text) => parse(text)), given);
    const registries = Object.entries(settings).flatMap(([key, value]) => {
      const url = REGISTRY_KEY.test(key) ? cleanUrl(value) : null;
      return url === null ? [] : [{ key, url }];
    });
    return {
      urls: registries.map(({ url }) => url),
      text: registries.map(({ key, url }) => `${key}=${url}\n`).join(""),
    };
  },
};
