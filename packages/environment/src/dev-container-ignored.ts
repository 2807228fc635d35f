import { WORKSPACE_DIR } from "@nightjar/protocol";
import { entriesAt } from "./files.ts";

/** Honoured, or with no bearing on a sandbox. */
const QUIET = `image build dockerFile context containerEnv remoteEnv onCreateCommand updateContentCommand
  postCreateCommand $schema name customizations extensions settings devPort shutdownAction waitFor portsAttributes
  otherPortsAttributes overrideFeatureInstallOrder updateRemoteUserUID overrideCommand init service runServices
  build.dockerfile build.context build.args build.target`.split(/\s+/);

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

/** A sentence for each key that asks for something and does not get it. */
export function ignoredKeys(file: unknown): string[] {
  const build = entriesAt(file, "build").map(([key, value]): [string, unknown] => [`build.${key}`, value]);
  return [...entriesAt(file), ...build]
    .filter(([key, value]) => !QUIET.includes(key) && asksForSomething(key, value))
    .map(([key, value]) => {
      const reason = REASONS.find(([keys]) => keys.split(" ").includes(key))?.[1];
      const names =
        key === "features"
          ? ` (${entriesAt(value)
              .map(([id]) => id)
              .join(", ")})`
          : "";
      return `${key}${names} is ignored: ${reason ?? "it is not a known key"}.`;
    });
}

function asksForSomething(key: string, value: unknown): boolean {
  if (key === "workspaceFolder" && value === WORKSPACE_DIR) return false;
  if (key === "userEnvProbe" && value === "none") return false;
  return typeof value === "object" ? entriesAt(value).length > 0 : Boolean(value);
}
