import { hash, timingSafeEqual } from "node:crypto";
import type { Store } from "@nightjar/store";

/** Compares digests, so that the time taken tells neither the secret's text nor its length. */
export function isSameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));
}

/** Derived and not stored, so that every API prints the same link. It is void once an account exists. */
export function firstAdminToken({ secrets, installationId }: Store): string {
  return secrets.deriveKey(`first-admin:${installationId}`).toString("base64url");
}

/** Another scheme, such as a proxy's Basic, is not meant for us. */
export function bearerToken(authorization: string | undefined): string | undefined {
  return /^Bearer(?: +|$)(.*)$/i.exec(authorization ?? "")?.[1];
}
