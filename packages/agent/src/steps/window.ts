import type { Model } from "@nightjar/models";

export const CHARS_PER_TOKEN = 4;

/** How many tokens a request may hold. */
export function inputBudget(model: Model): number {
  return model.contextTokens - model.maxOutputTokens;
}

/** The most that one text, such as a result or the project's instructions, may take of a model's window. */
export function largestTextChars(model: Model): number {
  return Math.floor(inputBudget(model) * 0.2) * CHARS_PER_TOKEN;
}
