import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type Docker from "dockerode";
import { execa } from "execa";
import { extract } from "tar-fs";
import { ask } from "./engine.ts";
import { buildOwnImage, DOCKER_FOLDER } from "./image-build.ts";
import type { Report } from "./image-progress.ts";

const COLLECT = "collect-runtime.sh";
/** Node's names for processors, where Docker has another. */
const ARCHITECTURES: Record<string, string> = { x64: "amd64", ppc64: "ppc64le" };

/** Node with its libraries and loader, and ripgrep, for the engine's processor. */
export interface GuestRuntime {
  /** Changes when the files would. */
  key: unknown;
  /** Makes the folder `runtime` in `parent`. */
  writeTo(parent: string): Promise<void>;
}

export function findGuestRuntime(
  docker: Docker,
  architecture: string,
  report: Report,
): Promise<GuestRuntime> {
  const isSame = (ARCHITECTURES[process.arch] ?? process.arch) === architecture;
  return isSame && canLendNode() ? workersRuntime() : builtRuntime(docker, report);
}

/** It must be for Linux with glibc, and whole: some distributions keep parts of Node in files of their own. */
function canLendNode(): boolean {
  const { defines = [] } = process.config.target_defaults as { defines?: string[] };
  const hasGlibc = process.platform === "linux" && "glibcVersionRuntime" in reportHeader();
  return hasGlibc && !defines.some((name) => name.startsWith("NODE_SHARED_BUILTIN"));
}

let header: object | undefined;

/** A report is slow, and slower if it looks up the name of each socket's peer. */
function reportHeader(): object {
  Object.assign(process.report, { excludeNetwork: true });
  header ??= (process.report.getReport() as { header: object }).header;
  return header;
}

async function workersRuntime(): Promise<GuestRuntime> {
  const { rgPath } = await import("@vscode/ripgrep");
  const programs = [await realpath(process.execPath), rgPath];
  const sizes = await Promise.all(programs.map(async (path) => (await stat(path)).size));
  return {
    key: [process.versions, sizes],
    async writeTo(parent) {
      await execa("sh", [join(DOCKER_FOLDER, "guest", COLLECT), join(parent, "runtime"), ...programs]);
    },
  };
}

async function builtRuntime(docker: Docker, report: Report): Promise<GuestRuntime> {
  const build = { name: "runtime", folder: "guest", files: ["Dockerfile", COLLECT] };
  const Image = await buildOwnImage(docker, { ...build, what: "Building the guest's runtime" }, report);
  return {
    key: Image,
    async writeTo(parent) {
      const container = await ask(docker.createContainer({ Image, Entrypoint: ["true"] }));
      try {
        await ask(pipeline(await ask(container.getArchive({ path: "/runtime" })), extract(parent)));
      } finally {
        await ask(container.remove({ v: true }));
      }
    },
  };
}
