export { digestOf, type Item, letterOf } from "./digest.ts";
export { sendMail } from "./mail.ts";
export type { Attempt } from "./post.ts";
export { isPushService, publicPushKey, sendPush } from "./push.ts";
export { sendWebhook } from "./webhook.ts";
