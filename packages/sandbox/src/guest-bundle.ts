import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Without it, any command could open Node's inspector in the guest with a signal. */
export const GUEST_NODE_FLAGS = ["--disable-sigusr1"];

export function guestBundlePath(): string {
  const source = createRequire(import.meta.url).resolve("@nightjar/guest");
  const bundle = join(dirname(source), "../dist/guest.cjs");
  if (!existsSync(bundle)) throw new Error("The guest is not built. Run `npm run build -w @nightjar/guest`.");
  return bundle;
}
