import { parseEnv } from "node:util";
import { readAll } from "./machine.ts";
import { cleanUrl, cleanUrls, configHome, type PackageTool } from "./tool.ts";

/** These say which modules a mirror serves, and which of them no public checksum database knows. */
const PATTERN_SETTINGS = ["GOPRIVATE", "GONOPROXY", "GONOSUMDB"];

/** Go takes a proxy without a scheme to be HTTPS. */
function withScheme(entry: string): string {
  return /^[^:/]+\.[^:/]+(:\d+)?(\/|$)/.test(entry) ? `https://${entry}` : entry;
}

export const go: PackageTool = {
  name: "go",
  userFile: (env) => env.GOENV || `${configHome(env)}/go/env`,
  async read(machine) {
    const [file = ""] = await readAll(machine, [go.userFile(machine.env)]);
    const saved = parseEnv(file);
    const setting = (name: string): string => (machine.env[name] || saved[name] || "").trim();
    // Each with the comma or bar that says when to try the next.
    const proxies = [...setting("GOPROXY").matchAll(/([^,|\s]+)\s*([,|]?)/g)].flatMap(
      ([, entry = "", separator]) => {
        const place = ["direct", "off"].includes(entry) ? entry : cleanUrl(withScheme(entry));
        return place === null ? [] : [{ place, separator }];
      },
    );
    const [sumName = "", sumAddress] = setting("GOSUMDB").split(/\s+/);
    const sumUrls = cleanUrls([sumAddress]);
    const lines = [
      ["GOPROXY", proxies.map(({ place, separator }) => place + separator).join("")],
      ["GOSUMDB", [sumName, ...sumUrls].join(" ")],
      ...PATTERN_SETTINGS.map((name) => [name, setting(name)]),
    ];
    return {
      urls: [...cleanUrls(proxies.map(({ place }) => place)), ...sumUrls],
      text: lines.map(([name, value]) => (value ? `${name}=${value}\n` : "")).join(""),
    };
  },
};
