import { parse, stringify } from "smol-toml";
import { z } from "zod";
import { readAll } from "./machine.ts";
import { cleanUrl, type PackageTool } from "./tool.ts";

const url = z
  .unknown()
  .transform((text) => cleanUrl(text) ?? undefined)
  .optional();
const CONFIG = z.object({
  source: z
    .record(z.string(), z.object({ registry: url, "replace-with": z.string().optional() }))
    .default({}),
  registries: z.record(z.string(), z.object({ index: url })).default({}),
});

export const cargo: PackageTool = {
  name: "cargo",
  userFile: (env) => `${env.CARGO_HOME || `${env.HOME}/.cargo`}/config.toml`,
  async read(machine) {
    const file = cargo.userFile(machine.env);
    // Cargo prefers the older name.
    const [text = ""] = await readAll(machine, [file.replace(/\.toml$/, ""), file]);
    const config = CONFIG.parse(parse(text));
    for (const [variable, value] of Object.entries(machine.env)) {
      const name = /^CARGO_REGISTRIES_(\w+)_INDEX$/.exec(variable)?.[1]?.toLowerCase().replaceAll("_", "-");
      if (name) config.registries[name] = { index: url.parse(value) };
    }
    const registries = Object.entries(config.registries).filter(([, { index }]) => index);
    const remote = Object.entries(config.source).filter(([, { registry }]) => registry);
    // A source that is a folder on the worker is not there in a sandbox.
    const names = [...registries, ...remote].map(([name]) => name);
    const sources = Object.entries(config.source).filter(([, { registry, "replace-with": other }]) =>
      other === undefined ? registry : names.includes(other),
    );
    return {
      urls: [
        ...registries.map(([, { index }]) => index),
        ...remote.map(([, { registry }]) => registry),
      ].filter((one) => one !== undefined),
      text: stringify({ source: Object.fromEntries(sources), registries: Object.fromEntries(registries) }),
    };
  },
};
