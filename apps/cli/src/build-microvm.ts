import { resolve } from "node:path";
import { buildMicrovmImage, microvmImageFolder } from "@nightjar/sandbox/microvm-image";
import { makeDataFolder } from "./data-folder.ts";
import type { Settings } from "./settings.ts";
import { tell } from "./terminal.ts";

export interface ImageSources {
  rootfs?: string;
  kernel?: string;
}

export async function buildMicrovm(
  { rootfs, kernel }: ImageSources,
  settings: Settings,
  signal: AbortSignal,
): Promise<void> {
  if (settings.microvmImage === null) await makeDataFolder(settings.dataDir);
  const folder = microvmImageFolder(settings);
  await buildMicrovmImage({
    folder,
    rootfs: rootfs && resolve(rootfs),
    kernel: kernel && resolve(kernel),
    dockerImage: settings.sandboxImage,
    onProgress: tell,
    signal,
  });
  tell(
    `The image is in ${folder}. \`nightjar doctor\` tries it, and NIGHTJAR_SANDBOX=microvm runs tasks on it.`,
  );
}
