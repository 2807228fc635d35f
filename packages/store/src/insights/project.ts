import type { LockedLog } from "../log/locked-log.ts";

export async function projectInsights(_log: LockedLog): Promise<void> {}
