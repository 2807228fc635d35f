export { isAppKey } from "./app-key.ts";
export * from "./contract.ts";
export { locateRepo } from "./locate.ts";
export { isOwnComment } from "./marker.ts";
export { openForge } from "./open-forge.ts";
export { verifyWebhook } from "./verify-webhook.ts";
