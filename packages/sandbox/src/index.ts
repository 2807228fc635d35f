export { formatDestination, normalizeHost } from "./addresses.ts";
export { sandboxCertificates, trustCertificates } from "./certificates.ts";
export { newCheckDiskId } from "./check-disks.ts";
export * from "./contract.ts";
export { createEgress } from "./egress.ts";
export { openDriver } from "./open-driver.ts";
export { resolvesToPrivate } from "./proxy/route.ts";
export { UpstreamProxy } from "./proxy/upstream-proxy.ts";
export { removeTree } from "./remove-tree.ts";
