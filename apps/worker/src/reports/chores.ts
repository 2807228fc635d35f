import type { Every } from "../repeat.ts";
import type { Services } from "../services.ts";

export function reportChores(_services: Services, _every: Every, _stopping: AbortSignal): Promise<void>[] {
  return [];
}
