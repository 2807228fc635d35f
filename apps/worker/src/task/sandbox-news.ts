import type { NewEvent } from "@nightjar/protocol";
import type { RunContext } from "./context.ts";
import type { SavedCheckpoint } from "./work-state.ts";

const RESTARTED =
  "The sandbox was restarted. The workspace is as you left it, but any background processes and files in /tmp are gone.";

function rebuiltNotice({ leftOut }: SavedCheckpoint): string {
  const alsoGone =
    leftOut.length > 0
      ? ` So are these, which were left out of it: ${leftOut.map(({ path }) => path).join(", ")}.`
      : "";
  return (
    "The sandbox was rebuilt from the checkpoint of your last finished call, on top of what the repo's setup makes. " +
    `Background processes, other files that git ignores, and all outside /workspace are gone.${alsoGone}`
  );
}

/** A model that has not taken a step has lost nothing. */
function tellModel({ journal, repo }: RunContext, kind: "loss" | "restart", text: string): NewEvent[] {
  if (!journal.state.conversation.hasBegun) return [];
  const services = repo.services.length > 0 ? " The repo's services start again, with no data." : "";
  return [{ type: "context.added", data: { kind, text: text + services } }];
}

/** The model is told either way: only it knows whether it left a daemon running, or files in /tmp. */
export function newsOfRestart(run: RunContext): NewEvent[] {
  const kind = run.journal.agents.all.some((agent) => agent.backgroundProcesses.size > 0)
    ? "loss"
    : "restart";
  return tellModel(run, kind, RESTARTED);
}

export function newsOfRebuild(run: RunContext, checkpoint: SavedCheckpoint): NewEvent[] {
  return tellModel(run, "loss", rebuiltNotice(checkpoint));
}
