export { approvalMessage, decisionOf } from "./approval.ts";
export type { Message } from "./blocks.ts";
export { SlackFailure } from "./failure.ts";
export type { Click, Deed, Mention, Origin } from "./incoming.ts";
export { manifestFor, missingScopes } from "./manifest.ts";
export { plainText, readCommand } from "./mention-text.ts";
export { headlineOf, helpText, linkMessage, replyMessage, unreadText } from "./replies.ts";
export { CANCEL, progressMessage, resultMessage } from "./task-messages.ts";
