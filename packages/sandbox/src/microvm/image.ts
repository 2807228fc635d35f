import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import type { DriverOptions } from "../contract.ts";

/** Raised when the init comes to expect something else of an image. */
export const IMAGE_FORMAT = 1;
/** The manifest is last, so a folder that has it has the rest. */
export const IMAGE_FILES = {
  kernel: "kernel",
  initramfs: "initramfs",
  root: "root.ext4",
  manifest: "image.json",
};
export const AGENT_ID = 10_001;
/** Copies of the programs that start the guest, which a confinement may mask in their usual places. */
export const OWN_PROGRAMS_DIR = "/opt/nightjar/bin";

const MANIFEST = z.object({
  format: z.literal(IMAGE_FORMAT),
  kernelVersion: z.string(),
  /** The variables of commands, each as NAME=value. */
  variables: z.array(z.string().regex(/^[^-=\0][^=\0]*=[^\0]*$/)),
});
export type Manifest = z.infer<typeof MANIFEST>;

export function microvmImageFolder(options: Pick<DriverOptions, "dataDir" | "microvmImage">): string {
  return resolve(options.microvmImage ?? join(options.dataDir, "microvm", "image"));
}

export function checkMachine(): void {
  if (process.platform !== "linux" || process.arch !== "x64") {
    throw new Error(
      `QEMU's microvm needs Linux on x86-64, and this is ${process.platform} on ${process.arch}.`,
    );
  }
}

export async function readManifest(folder: string): Promise<Manifest> {
  const missing = Object.values(IMAGE_FILES).find((name) => !existsSync(join(folder, name)));
  if (missing) throw new Error(`There is no microVM image in ${folder}: it lacks the file "${missing}".`);
  const text = await readFile(join(folder, IMAGE_FILES.manifest), "utf8");
  try {
    return MANIFEST.parse(JSON.parse(text));
  } catch {
    throw new Error(`The microVM image in ${folder} is damaged, or was built by another version.`);
  }
}

/** Changes when the image is built again. */
export async function fingerprintOf(folder: string): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify(await readManifest(folder)));
  for (const name of Object.values(IMAGE_FILES)) {
    const { size, mtimeMs } = await stat(join(folder, name));
    hash.update(`${size} ${mtimeMs}\n`);
  }
  return `microvm-${hash.digest("hex").slice(0, 32)}`;
}
