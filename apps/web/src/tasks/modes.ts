import type { Mode } from "@nightjar/protocol";

export const MODES: Record<Mode, { label: string; hint: string }> = {
  acceptEdits: { label: "Accept edits", hint: "Edits and sandboxed commands run. New hosts ask." },
  default: { label: "Manual", hint: "Asks before each edit and each command that may write." },
  dontAsk: { label: "Don't ask", hint: "Refuses whatever the repo's rules do not allow." },
};

export function modeLabel(mode: Mode): string {
  return MODES[mode]?.label ?? mode;
}
