import type { NewTask } from "../drafts.ts";
import type { Means } from "../teams.tsx";

/** A way of bringing tasks into the preview. */
export interface SourceProps {
  means: Means;
  /** `notes` say what was left out. */
  onAdd(tasks: NewTask[], notes?: string[]): void;
}
