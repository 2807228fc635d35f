import { hash, randomBytes } from "node:crypto";

const DAY_MS = 86_400_000;

/** With 256 random bits there is nothing to guess, so a quick hash is enough. */
export function hashOf(secret: string): string {
  return hash("sha256", secret);
}

export function newSecret(prefix = ""): { secret: string; secretHash: string } {
  const secret = prefix + randomBytes(32).toString("hex");
  return { secret, secretHash: hashOf(secret) };
}

/** Finds the row of a one-time link, unless it has expired. */
export function openLink(secret: string): { secretHash: string; expiresAt: { gt: Date } } {
  return { secretHash: hashOf(secret), expiresAt: { gt: new Date() } };
}

export function inDays(days: number): Date {
  return new Date(Date.now() + days * DAY_MS);
}
