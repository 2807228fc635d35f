export * from "./contract.ts";
export { createEgress, resolvesToPrivate } from "./egress.ts";
export { openDriver } from "./open-driver.ts";
