import { z } from "zod";
import { Actor, storableText, Time } from "../primitives.ts";

const TEAM_INSTRUCTION_CHARS = 20_000;

export const SaveTeamInstructionsRequest = z.strictObject({ text: storableText(TEAM_INSTRUCTION_CHARS) });
export type SaveTeamInstructionsRequest = z.infer<typeof SaveTeamInstructionsRequest>;

export const TeamInstructions = z.object({
  text: z.string(),
  updatedBy: Actor.nullable(),
  updatedAt: Time.nullable(),
});
export type TeamInstructions = z.infer<typeof TeamInstructions>;
