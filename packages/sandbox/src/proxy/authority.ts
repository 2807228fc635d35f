import type { SecureContext } from "node:tls";

export interface Authority {
  /** As PEM. */
  certificate: string;
  /** What a TLS server needs to pass for this host. */
  contextFor(host: string): Promise<SecureContext>;
}

let authority: Promise<Authority> | undefined;

/** The CA of this process. A sandbox never outlives its worker, so nothing needs the key to be stored. */
export function proxyAuthority(): Promise<Authority> {
  // The library is slow to load, and the API and most commands never need it.
  authority ??= import("./issuer.ts").then(({ createAuthority }) => createAuthority());
  return authority;
}
