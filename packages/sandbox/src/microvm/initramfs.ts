import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type SandboxSpec, SHARED_MEMORY_BYTES } from "../contract.ts";
import { GUEST_NODE_FLAGS, guestBundlePath } from "../guest-bundle.ts";
import { planConfinement } from "./confinement.ts";
import { type ArchiveEntry, packInitramfs } from "./cpio.ts";
import { AGENT_ID, IMAGE_FILES, OWN_PROGRAMS_DIR, readManifest } from "./image.ts";

const SCRIPTS = new URL("../../../../docker/microvm/", import.meta.url);
const GUEST = [`${OWN_PROGRAMS_DIR}/guest`, ...GUEST_NODE_FLAGS, "/run/nightjar/guest.cjs"];
const CPU_PERIOD_MICROSECONDS = 100_000;
const DEVICE_LINKS = {
  fd: "/proc/self/fd",
  stdin: "/proc/self/fd/0",
  stdout: "/proc/self/fd/1",
  stderr: "/proc/self/fd/2",
  ptmx: "pts/ptmx",
};

export type BootSpec = Pick<SandboxSpec, "limits" | "confinement">;

/** The image's own, followed by all that is Nightjar's, so that an upgrade needs no new image. */
export async function initramfsFor(image: string, spec: BootSpec): Promise<Buffer> {
  const { variables } = await readManifest(image);
  const added = packInitramfs([
    { type: "file", name: "init", content: await readFile(new URL("init", SCRIPTS)), mode: 0o700 },
    { type: "file", name: "sandbox-init", content: await readFile(new URL("sandbox-init", SCRIPTS)) },
    { type: "file", name: "settings", content: settingsScript(spec, variables) },
    { type: "folder", name: "runtime" },
    { type: "file", name: "runtime/guest.cjs", content: await readFile(guestBundlePath()) },
    { type: "folder", name: "links" },
    ...Object.entries(DEVICE_LINKS).map(
      ([name, content]): ArchiveEntry => ({ type: "link", name: `links/${name}`, content }),
    ),
  ]);
  return Buffer.concat([await readFile(join(image, IMAGE_FILES.initramfs)), added]);
}

function settingsScript({ limits, confinement }: BootSpec, variables: string[]): string {
  const steps = planConfinement(confinement);
  // The variables are set only once root's rights are gone.
  const guest = [`${OWN_PROGRAMS_DIR}/env`, "-i", ...variables, ...GUEST];
  return [
    `agent=${AGENT_ID}`,
    `memory_bytes=${limits.memoryMb * 1024 * 1024}`,
    `shared_memory_bytes=${SHARED_MEMORY_BYTES}`,
    `processes=${limits.processes}`,
    `cpu_quota='${Math.round(limits.cpus * CPU_PERIOD_MICROSECONDS)} ${CPU_PERIOD_MICROSECONDS}'`,
    `start_guest() { "$@" ${guest.map(quote).join(" ")}; }`,
    "confine() { :",
    ...steps.map(([action, path]) => `${action} ${quote(path)}`),
    "}",
  ].join("\n");
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
