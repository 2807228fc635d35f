import { isSameActor, type OpenTerminal, type Task } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { clsx } from "clsx";
import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { useCanWrite, useMe } from "../lib/queries.ts";
import { Button, Spinner } from "../ui/button.tsx";
import { showError } from "../ui/show-error.ts";
import { TerminalScreen } from "./terminal-screen.tsx";

export function useHasTerminal({ terminal, teamId }: Pick<Task, "terminal" | "teamId">): boolean {
  const me = useMe().data;
  return useCanWrite(teamId) && !!terminal && !!me && isSameActor(terminal.by, me);
}

function standingOf({ status, endedAs }: Task, terminal: OpenTerminal, isOwn: boolean): string {
  if (terminal.isHandedBack) return terminal.hasStarted ? "Saving the edits" : "Closing the terminal";
  if (!isOwn) return `${terminal.by.name} has ${terminal.hasStarted ? "" : "asked for "}the sandbox`;
  if (status !== "running") return "Waiting for a worker";
  if (terminal.hasStarted) return "You have the sandbox";
  return endedAs ? "Starting the sandbox" : "Waiting for the agent to stop";
}

/** The terminal for whoever has it, and a line that says so for everyone else. */
export function TerminalPane({ task, terminal }: { task: Task; terminal: OpenTerminal }): ReactNode {
  const isOwn = useHasTerminal(task);
  const canWrite = useCanWrite(task.teamId);
  const handBack = useMutation({
    mutationFn: () => api.terminal.handBackTerminal(task.id),
    onError: showError,
  });
  const isShown = isOwn && terminal.hasStarted;
  const isSteady = terminal.hasStarted && !terminal.isHandedBack && task.status === "running";
  return (
    <section
      aria-label="Terminal"
      className={clsx("flex flex-col border-t", isShown ? "h-2/3 min-h-52 shrink-0" : "shrink-0")}
    >
      <div className="flex min-h-12 items-center gap-2 bg-accent-soft px-4 py-1.5 text-[0.8125rem] sm:px-6">
        {isSteady ? (
          <SquareTerminal className="size-4 shrink-0 text-accent" />
        ) : (
          <Spinner className="text-accent" />
        )}
        <p className="min-w-0 flex-1">
          <span role="status" className="wrap-anywhere font-medium">
            {standingOf(task, terminal, isOwn)}
          </span>
          {isShown && (
            <span className="block text-muted text-xs">
              Your team sees a transcript.
              <span className="pointer-coarse:hidden"> Shift+Tab leaves the terminal.</span>
            </span>
          )}
        </p>
        {canWrite && (
          <Button
            variant={isShown ? "primary" : "plain"}
            disabled={handBack.isPending || terminal.isHandedBack}
            onClick={() => handBack.mutate()}
          >
            {isOwn ? "Hand back" : "Close their terminal"}
          </Button>
        )}
      </div>
      {isShown && <TerminalScreen key={terminal.id} taskId={task.id} terminalId={terminal.id} />}
    </section>
  );
}
