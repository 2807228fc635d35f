import { STATE_DIR } from "@nightjar/protocol";
import { type Sandbox, SandboxFileError } from "@nightjar/sandbox";

export const HOOKS_DIR = `${STATE_DIR}/hooks`;

/** False when it could not be written, as on a full disk. Hooks run all the same. */
export function offerFile(sandbox: Sandbox, path: string, text: string): Promise<boolean> {
  return sandbox.writeFile(path, Buffer.from(text)).then(
    () => true,
    (error: unknown) => {
      if (error instanceof SandboxFileError) return false;
      throw error;
    },
  );
}
