import { Redis } from "ioredis";
import type { Logger } from "pino";

const RECONNECT_MS = 500;

/** Reconnects for ever, and says once for each outage that it is doing so. */
export function connectRedis(url: string, logger: Logger): Redis {
  const redis = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS });
  let reported = false;
  redis.on("ready", () => {
    reported = false;
  });
  redis.on("error", (error: Error) => {
    if (!reported) logger.warn({ err: error }, "cannot reach Redis; tasks wait until it is back");
    reported = true;
  });
  return redis;
}
