import { WORKSPACE_DIR } from "@nightjar/protocol";
import { entriesAt } from "./files.ts";

/** Honoured, or with no bearing on a sandbox. */
const QUIET = `image build dockerFile context containerEnv remoteEnv onCreateCommand updateContentCommand
  postCreateCommand $schema name customizations extensions settings devPort shutdownAction waitFor portsAttributes
  otherPortsAttributes overrideFeatureInstallOrder updateRemoteUserUID overrideCommand init service runServices
  build.dockerfile build.context build.args build.target`.split(/\s+/);

const MAX_NAMES = 20;
const MAX_NAME_CHARS = 100;

const REASONS: [keys: string, reason: string][] = [
  ["features", "install these in the image or in setup, or pin their versions in .tool-versions"],
  ["mounts workspaceMount", "a sandbox sees nothing of the worker's files"],
  ["runArgs privileged capAdd securityOpt build.options", "a repo's files cannot loosen the sandbox"],
  ["initializeCommand", "it would run on the worker, so move what is needed into setup"],
  [
    "postStartCommand postAttachCommand",
    "declare a server as a service of the repo, and put the rest in setup",
  ],
  ["dockerComposeFile", "Compose is not supported, so give the repo an image and declare its services"],
  ["containerUser remoteUser", "commands run as the sandbox's own user, who is not root"],
  ["workspaceFolder", `the workspace is always ${WORKSPACE_DIR}`],
  ["forwardPorts appPort", "no port of a sandbox is published"],
  ["hostRequirements", "set the repo's CPUs and memory instead"],
  ["secrets", "add them to the repo's secrets"],
  ["userEnvProbe", "no shell profile is read, so set the repo's variables instead"],
  ["build.cacheFrom", "only the worker's own build cache is used"],
];

/** A sentence for each key that asks for something and does not get it, up to `MAX_NAMES`. */
export function ignoredKeys(file: unknown): string[] {
  const build = entriesAt(file, "build").map(([key, value]): [string, unknown] => [`build.${key}`, value]);
  const asking = [...entriesAt(file), ...build].filter(
    ([key, value]) => !QUIET.includes(key) && asksForSomething(key, value),
  );
  const sentences = asking.map(([key, value]) => {
    const reason = REASONS.find(([keys]) => keys.split(" ").includes(key))?.[1];
    const ids = key === "features" ? entriesAt(value).map(([id]) => shorten(id)) : [];
    const names = ids.length > 0 ? ` (${capped(ids, (count) => `and ${count} more`).join(", ")})` : "";
    return `${shorten(key)}${names} is ignored: ${reason ?? "it is not a known key"}.`;
  });
  return capped(sentences, (count) => `Other keys that are ignored: ${count}.`);
}

function shorten(name: string): string {
  return name.length > MAX_NAME_CHARS ? `${name.slice(0, MAX_NAME_CHARS).toWellFormed()}…` : name;
}

function capped(items: string[], rest: (count: number) => string): string[] {
  return items.length > MAX_NAMES ? [...items.slice(0, MAX_NAMES), rest(items.length - MAX_NAMES)] : items;
}

function asksForSomething(key: string, value: unknown): boolean {
  if (key === "workspaceFolder" && value === WORKSPACE_DIR) return false;
  if (key === "userEnvProbe" && value === "none") return false;
  return typeof value === "object" ? entriesAt(value).length > 0 : Boolean(value);
}
