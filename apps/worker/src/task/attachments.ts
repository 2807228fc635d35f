import type { Attachment } from "@nightjar/protocol";
import { type Sandbox, SandboxFileError } from "@nightjar/sandbox";
import type { RunContext } from "./context.ts";
import { sayOnce } from "./notices.ts";

/** By path. Subagents that work side by side wait for the same write. */
const placed = new WeakMap<Sandbox, Map<string, Promise<void>>>();

async function place(
  { journal, lease, store }: RunContext,
  sandbox: Sandbox,
  file: Attachment,
): Promise<void> {
  try {
    const { type, size } = await sandbox.stat(file.path);
    if (type === "file" && size === file.sizeBytes) return;
    const bytes = await lease.withRetries(() => store.tasks.blob(journal.taskId, file.blobId));
    await sandbox.writeFile(file.path, file.imageType ? bytes : journal.masker.maskBytes(bytes));
  } catch (error) {
    if (!(error instanceof SandboxFileError)) throw error;
    await sayOnce(journal, "warning", [
      `An attached file could not be put at ${file.path}. ${error.message}`,
    ]);
  }
}

/** Before each step. Only those that the model has been told of, since a hook may yet refuse an unread message. */
export async function placeAttachments(run: RunContext, sandbox: Sandbox): Promise<void> {
  for (const file of run.journal.state.conversation.readAttachments) {
    const writes = placed.get(sandbox) ?? new Map<string, Promise<void>>();
    const write = writes.get(file.path) ?? place(run, sandbox, file);
    placed.set(sandbox, writes.set(file.path, write));
    await write;
  }
}
