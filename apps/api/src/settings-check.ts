import { settingsProblems } from "@nightjar/policy";
import type { LayerName, RepoSettings } from "@nightjar/protocol";
import { invalidFields } from "./problem.ts";

/** Refuses entries that would silently do nothing. */
export function checkSettings(settings: RepoSettings | null | undefined, layer: LayerName): void {
  const problems = settings ? settingsProblems(settings) : [];
  if (layer === "task" && settings?.permissions?.readExceptions?.length) {
    problems.push({ field: "permissions.readExceptions", message: "is for an admin to set, on the repo" });
  }
  if (problems.length === 0) return;
  throw invalidFields(
    422,
    problems.map(({ field, message }) => ({ field: `settings.${field}`, message })),
  );
}
