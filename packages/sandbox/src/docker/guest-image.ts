import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import type Docker from "dockerode";
import { type Headers, pack } from "tar-fs";
import { z } from "zod";
import { ImageError } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { guestBundlePath } from "../guest-bundle.ts";
import { Diagnostics } from "../link/linked-sandbox.ts";
import { defaultsOf } from "./confinement.ts";
import { AGENT_USER, attachTo, demultiplex, removeContainer } from "./container.ts";
import { ask } from "./engine.ts";
import type { GuestRuntime } from "./guest-runtime.ts";
import { DOCKER_FOLDER } from "./image-build.ts";
import type { Report } from "./image-progress.ts";
import { GUEST_LABEL } from "./image-pull.ts";
import { ensureMade, hashOf } from "./image-store.ts";

const OWN_FILES = ["adapt.cjs", "apt.conf", "collect-runtime.sh", "start.cjs", "sudo", "sudo.cjs"];
const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/** Where our `sudo` and `rg` are, and what the agent installs. They go after the image's own. */
const ADDED_PATH = ["/usr/local/bin", `${HOME_DIR}/.local/bin`];
/** The engine would drop what we write there. */
const NO_VOLUMES = [WORKSPACE_DIR, HOME_DIR, STATE_DIR, "/opt/nightjar", "/etc"];
const ADAPT_LIMITS = { Memory: 1024 * 1024 * 1024, PidsLimit: 64 };
/** On the container that adds the guest. It has to outlast its process, so a worker that is killed leaves it. */
const ADAPTING_LABEL = "nightjar.adapting";
/** Longer than all the deadlines of `adapt` together. */
export const ABANDONED_AFTER_MS = 30 * 60_000;

const OUTCOME = z.union([
  z.object({ failure: z.string() }),
  z.object({ variables: z.record(z.string(), z.string()) }),
]);

export interface Base {
  /** For people. */
  name: string;
  image: Docker.ImageInspectInfo;
}

type Files = Record<string, Buffer>;

/** Not a `docker build`, which would run the image's shell and its ONBUILD triggers outside any sandbox. */
export async function addGuest(
  docker: Docker,
  { name, image }: Base,
  runtime: GuestRuntime,
  report: Report,
): Promise<string> {
  await removeAbandoned(docker);
  const files: Files = { "guest.cjs": await readFile(guestBundlePath()) };
  for (const file of OWN_FILES) files[file] = await readFile(join(DOCKER_FOLDER, "guest", file));
  const tag = `nightjar-guest:${hashOf(image.Id, runtime.key, ADDED_PATH, ...Object.values(files))}`;
  return ensureMade(docker, { tag, report }, async (tell) => {
    tell(`Adding the guest to ${name}`);
    await adapt(docker, image, { tag, files, runtime }).catch((error: unknown) => {
      throw new ImageError(`Adding the guest to ${name} failed: ${messageOf(error)}`);
    });
  });
}

async function removeAbandoned(docker: Docker): Promise<void> {
  const found = await ask(
    docker.listContainers({ all: true, filters: { label: [`${ADAPTING_LABEL}=true`] } }),
  );
  const abandoned = found.filter(({ Created }) => Date.now() - Created * 1000 > ABANDONED_AFTER_MS);
  // One that will not go must not keep sandboxes from starting.
  await Promise.allSettled(abandoned.map(({ Id }) => removeContainer(docker.getContainer(Id))));
}

async function adapt(
  docker: Docker,
  { Id, Config }: Docker.ImageInspectInfo,
  { tag, files, runtime }: { tag: string; files: Files; runtime: GuestRuntime },
): Promise<void> {
  const volume = Object.keys(Config.Volumes ?? {}).find((path) =>
    NO_VOLUMES.some((own) => `${own}/`.startsWith(join(path, "/"))),
  );
  if (volume) throw new Error(`The image declares ${volume} a volume, and the sandbox needs that folder.`);
  const variables = variablesOf(Config.Env ?? []);
  const user = Config.User?.split(":")[0] || "root";
  // The image cannot have laid anything in wait there.
  const folder = `/nightjar-${randomUUID()}`;
  const container = await createAdapter(docker, Id, folder, Object.keys(variables));
  try {
    const description = Buffer.from(JSON.stringify({ variables, user }));
    await upload(container, folder, { ...files, "image.json": description }, runtime);
    const found = await runToEnd(container);
    const [repo, name] = tag.split(":");
    const config = {
      User: AGENT_USER,
      Env: Object.entries({ ...found, ...variables }).map((pair) => pair.join("=")),
      Entrypoint: ["/opt/nightjar/readable/init"],
      // Containers inherit an image's labels.
      Labels: { [GUEST_LABEL]: "true", [ADAPTING_LABEL]: "" },
    };
    await ask(container.commit({ _query: { container: container.id, repo, tag: name }, _body: config }));
  } finally {
    await removeContainer(container);
  }
}

function variablesOf(lines: string[]): Record<string, string> {
  const pairs = lines.map((line) => /^([^=]*)=?(.*)$/s.exec(line)?.slice(1) ?? []);
  const { PATH = SYSTEM_PATH, ...others }: Record<string, string> = Object.fromEntries(pairs);
  const missing = ADDED_PATH.filter((folder) => !PATH.split(":").includes(folder));
  return { ...others, PATH: [PATH, ...missing].join(":") };
}

/** Variables, the preload file and OpenSSL's settings could each make Node load the image's code. */
async function createAdapter(
  docker: Docker,
  Image: string,
  folder: string,
  variableNames: string[],
): Promise<Docker.Container> {
  const Labels = { [ADAPTING_LABEL]: "true" };
  const { MaskedPaths } = await defaultsOf(docker, Image, Labels);
  const node = [
    `${folder}/runtime/loader`,
    "--library-path",
    `${folder}/runtime`,
    `${folder}/runtime/program`,
  ];
  const options = {
    Image,
    Labels,
    User: "0:0",
    WorkingDir: "/",
    // A name without a value unsets it.
    Env: variableNames,
    Entrypoint: [...node, "--openssl-config=/dev/null", `${folder}/adapt.cjs`],
    Healthcheck: { Test: ["NONE"] },
    HostConfig: {
      ...ADAPT_LIMITS,
      Init: false,
      NetworkMode: "none",
      CapDrop: ["ALL"],
      CapAdd: ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID"],
      SecurityOpt: ["no-new-privileges"],
      MaskedPaths: [...(MaskedPaths ?? []), "/etc/ld.so.preload"],
      LogConfig: { Type: "none", Config: {} },
    },
  };
  return ask(docker.createContainer(options));
}

async function upload(
  container: Docker.Container,
  folder: string,
  files: Files,
  runtime: GuestRuntime,
): Promise<void> {
  const staging = await mkdtemp(join(tmpdir(), "nightjar-image-"));
  try {
    await mkdir(join(staging, folder));
    for (const [name, content] of Object.entries(files))
      await writeFile(join(staging, folder, name), content);
    await runtime.writeTo(join(staging, folder));
    const map = (header: Headers): Headers => ({ ...header, uid: 0, gid: 0, mode: 0o755 });
    await ask(container.putArchive(pack(staging, { entries: [folder.slice(1)], map }), { path: "/" }));
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** Resolves with the variables that lead to the image's toolchains. */
async function runToEnd(container: Docker.Container): Promise<Record<string, string>> {
  const diagnostics = new Diagnostics();
  const socket = await attachTo(container);
  const printed = await ask(container.start())
    .then(() => ask(text(Readable.from(demultiplex(socket, diagnostics)))))
    .finally(() => socket.destroy());
  await ask(container.wait());
  if (printed === "") throw new Error(`The guest's runtime did not start. ${diagnostics}`.trim());
  const outcome = OUTCOME.parse(JSON.parse(printed));
  if ("failure" in outcome) throw new Error(outcome.failure);
  return outcome.variables;
}
