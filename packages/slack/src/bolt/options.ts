import { type Logger, LogLevel, webApi } from "@slack/bolt";
import { SlackFailure } from "../failure.ts";

const CALL_TIMEOUT_MS = 10_000;
/** These pass, by themselves or once an admin has mended the app. */
const PASSING_CODES = [
  "internal_error",
  "fatal_error",
  "service_unavailable",
  "request_timeout",
  "ratelimited",
  "rate_limited",
  "invalid_auth",
  "not_authed",
  "token_revoked",
  "token_expired",
  "account_inactive",
  "missing_scope",
];

function ignore(): void {}

/** Bolt's own lines quote whole messages, and each failure reaches us as an error anyway. */
export const SILENT: Logger = {
  ...{ debug: ignore, info: ignore, warn: ignore, error: ignore, setLevel: ignore, setName: ignore },
  getLevel: () => LogLevel.ERROR,
};

/** The client must not try again by itself: it would post twice after a lost answer. */
export function clientOptions(apiUrl: string): webApi.WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    logger: SILENT,
    timeout: CALL_TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
  };
}

export function toFailure(error: unknown): SlackFailure {
  if (error instanceof webApi.WebAPIRateLimitedError) {
    const { retryAfter: pauseSeconds } = error;
    return new SlackFailure(`Slack asked for a rest of ${pauseSeconds} seconds.`, { pauseSeconds });
  }
  if (error instanceof webApi.WebAPIHTTPError)
    return new SlackFailure(`Slack answered with HTTP status ${error.statusCode}.`);
  if (error instanceof webApi.WebAPIPlatformError) {
    const code = error.data.error;
    // The client puts a page that is not JSON, such as a proxy's, where the code would be.
    if (!/^\w{1,80}$/.test(code)) return new SlackFailure("The answer was not one of Slack's Web API.");
    return new SlackFailure(`Slack answered ${code}.`, { code, isFinal: !PASSING_CODES.includes(code) });
  }
  if (!(error instanceof webApi.WebAPIRequestError))
    return new SlackFailure("The connection to Slack failed.");
  const { cause, name } = error.original;
  return new SlackFailure(`Slack could not be reached (${Object(cause).code ?? name}).`);
}
