const KIB = 1024;

/** Text is measured in UTF-16 units. */
export const LIVE_LIMITS = {
  /** Clients only subscribe here, and type in terminals. Their commands go over HTTP, which can explain a refusal. */
  clientMessageBytes: 32 * KIB,
  signInMs: 10_000,
  subscriptionsPerSocket: 200,
  batchEvents: 1000,
  /** A single event that is larger goes alone. */
  batchUnits: 512 * KIB,
  /** With this much unsent, a socket is given no more events or text until it has caught up. */
  pauseUnits: 256 * KIB,
  /** With this much unsent, it is closed. */
  closeUnits: 16 * KIB * KIB,
  /** Only the end of a longer stream is kept. */
  streamUnits: 128 * KIB,
  streams: 512,
  sessionCheckMs: 2000,
  readRetryMs: 500,
} as const;
