import type { LockedLog } from "../log/locked-log.ts";

export async function projectNotifications(_log: LockedLog): Promise<void> {}
