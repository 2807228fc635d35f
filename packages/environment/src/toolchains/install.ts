import { HOME_DIR } from "@nightjar/protocol";
import type { Tool } from "./tools.ts";

/** Holds a link to each installed tool, so that a plan knows its folder before mise has picked a version. */
export const LINKS = `${HOME_DIR}/.local/share/toolchains`;

const MISE_SETTINGS = [
  // A repo's mise.toml can run code.
  "MISE_NO_CONFIG=1",
  "MISE_YES=1",
  // That host would be one more to approve, and is told what gets installed.
  "MISE_USE_VERSIONS_HOST=0",
  "MISE_PYTHON_COMPILE=0",
];
/** JAVA_HOME is set whatever happens, so until mise succeeds it leads to the sandbox's own Java. */
const LINK_OWN_JAVA = `[ -e ${LINKS}/java ] || ln -sfn "$(readlink -f "$(command -v java)" | sed 's,/bin/java$,,')" ${LINKS}/java || true`;

export interface Install {
  tool: Tool;
  version: string;
  /** Go fetches its own releases through the module proxy, which the repo needs anyway. */
  by: "mise" | "go";
}

/** It tries them all, away from the workspace, and fails if one did. */
export function installScript(installs: Install[]): string {
  const start = ["cd /", `export ${MISE_SETTINGS.join(" ")}`, `mkdir -p ${LINKS}`, "failed=0"];
  return ["(", ...start, ...installs.flatMap(linesOf), "exit $failed", ")"].join("\n");
}

function linesOf({ tool, version, by }: Install): string[] {
  const name = `${tool}@${version}`;
  const link = (command: string): string =>
    `folder=$(${command}) && ln -sfn "$folder" ${LINKS}/${tool} || failed=1`;
  if (by === "go") return [link(`GOTOOLCHAIN=go${version} go env GOROOT`)];
  if (tool === "rust") {
    return [
      // An image's own rustup keeps its toolchains where the sandbox cannot write.
      "export RUSTUP_HOME=~/.rustup CARGO_HOME=~/.cargo",
      // mise's folder holds only rustup's stand-ins, which would need those variables.
      `mise install ${name} && ${link(`mise exec ${name} -- rustc --print sysroot`)}`,
    ];
  }
  return [
    ...(tool === "java" ? [LINK_OWN_JAVA] : []),
    `mise install ${name} && ${link(`mise where ${name}`)}`,
  ];
}
