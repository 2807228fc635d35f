export * from "./contract.ts";
export { createForge } from "./create-forge.ts";
export { defuse } from "./defuse.ts";
export { isAppKey } from "./github/client.ts";
export { locateRepo } from "./locate.ts";
export { isOwnComment } from "./marker.ts";
export { mentions } from "./mention.ts";
export { verifyWebhook } from "./verify-webhook.ts";
