export const MCP_LIMITS = {
  /** All that a server sends from one request of ours to the next. */
  replyBytes: 16 * 1024 * 1024,
  /** To start and list its tools. It may have to be downloaded first. */
  startMs: 60_000,
  /** After a call has timed out: how long the server has to show that it still works. */
  pingMs: 3000,
  tools: 1000,
  toolNameChars: 128,
  descriptionChars: 2048,
  schemaChars: 30_000,
} as const;
