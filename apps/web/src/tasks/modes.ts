import { MODE_WORDS as MODES, type Mode } from "@nightjar/protocol";

export { MODES };

export function modeLabel(mode: Mode): string {
  return MODES[mode]?.label ?? mode;
}
