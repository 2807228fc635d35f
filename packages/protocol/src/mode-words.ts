import type { Mode } from "./tasks.ts";

export const MODE_WORDS: Record<Mode, { label: string; hint: string }> = {
  acceptEdits: { label: "Accept edits", hint: "Edits and sandboxed commands run. New hosts ask." },
  default: { label: "Manual", hint: "Asks before each edit and each command that may write." },
  plan: { label: "Plan", hint: "Only reads, until you approve its plan." },
  auto: { label: "Auto", hint: "As Accept edits, but a model judges what would be asked." },
  dontAsk: { label: "Don't ask", hint: "Refuses whatever the rules do not allow." },
  bypassPermissions: {
    label: "Bypass permissions",
    hint: "Changes protected paths too. Rules still hold, and new hosts ask.",
  },
};
