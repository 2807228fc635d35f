import { XMLBuilder, XMLParser } from "fast-xml-parser";
import { z } from "zod";
import { readAll } from "./machine.ts";
import { cleanUrl, type PackageTool } from "./tool.ts";

const LISTED = ["mirror", "profile", "repository", "pluginRepository", "activeProfile"];
const parser = new XMLParser({ parseTagValue: false, isArray: (name) => LISTED.includes(name) });

/** Maven wraps each list in an element, which may be missing or empty. */
function listOf<Item>(name: string, item: z.ZodType<Item>): z.ZodType<Item[]> {
  const wrapper = z.object({ [name]: z.array(item) });
  return wrapper.transform((children) => children[name] ?? []).catch([]);
}

const text = z.string().optional();
const switched = z.object({ enabled: text }).optional().catch(undefined);
const place = { id: text, url: text.transform((url) => cleanUrl(url) ?? "") };
const repository = z.object({ ...place, releases: switched, snapshots: switched });
const PROFILE = z.object({
  id: text,
  activation: z.object({ activeByDefault: text }).catch({}),
  repositories: listOf("repository", repository),
  pluginRepositories: listOf("pluginRepository", repository),
});
const SETTINGS = z
  .object({
    mirrors: listOf("mirror", z.object({ ...place, mirrorOf: text, blocked: text })),
    profiles: listOf("profile", PROFILE),
    activeProfiles: listOf("activeProfile", z.string()),
  })
  .catch({ mirrors: [], profiles: [], activeProfiles: [] });

/** The first of each id wins, as the user's settings do over the installation's. */
function usable<Place extends { id?: string; url: string }>(places: Place[]): Place[] {
  return places.filter(({ id, url }, at) => url && places.findIndex((other) => other.id === id) === at);
}

export const maven: PackageTool = {
  name: "maven",
  userFile: (env) => `${env.HOME}/.m2/settings.xml`,
  async read(machine) {
    const home = machine.env.MAVEN_HOME || machine.env.M2_HOME || "/usr/share/maven";
    const files = await readAll(machine, [maven.userFile(machine.env), `${home}/conf/settings.xml`]);
    const all = files.map((file) => SETTINGS.parse(parser.parse(file).settings));
    const mirror = usable(all.flatMap(({ mirrors }) => mirrors.filter(({ blocked }) => blocked !== "true")));
    const named = all.flatMap(({ activeProfiles }) => activeProfiles);
    const active = all
      .flatMap(({ profiles }) => profiles)
      .filter(({ id = "", activation }) => named.includes(id) || activation.activeByDefault === "true");
    const repository = usable(active.flatMap(({ repositories }) => repositories));
    const pluginRepository = usable(active.flatMap(({ pluginRepositories }) => pluginRepositories));
    const profile = { id: "worker", repositories: { repository }, pluginRepositories: { pluginRepository } };
    const settings = {
      mirrors: { mirror },
      profiles: { profile },
      activeProfiles: { activeProfile: profile.id },
    };
    return {
      urls: [...mirror, ...repository, ...pluginRepository].map(({ url }) => url),
      text: new XMLBuilder({ format: true }).build({ settings }),
    };
  },
};
