import { anthropicWire } from "./anthropic.ts";
import { checkAwsCredentials } from "./aws-auth.ts";
import { converseWire, invokeWire } from "./bedrock.ts";
import { chatWire } from "./chat.ts";
import { geminiWire } from "./gemini.ts";
import { checkAccessToken, checkGeminiKey } from "./google-auth.ts";
import { responsesWire } from "./responses.ts";
import { errorFor } from "./send.ts";
import type { Route, Wire } from "./wire.ts";

const VERTEX = "projects/[^/]+/locations/[^/]+/publishers";
const GEMINI = String.raw`models/([^/]+):streamGenerateContent\?alt=sse`;

function route(path: string, wire: Wire, turnAway: Route["turnAway"]): Route {
  return { path: new RegExp(`^${path}$`), wire, turnAway };
}

function keyed(path: string, wire: Wire, header = "x-api-key"): Route {
  return route(path, wire, ({ request: { headers } }, options) => {
    const key = headers[header] ?? headers.authorization?.replace("Bearer ", "");
    if (options.key === undefined || key === options.key) return undefined;
    return { status: 401, body: wire.errorBody(errorFor(401, `Incorrect API key provided: ${key}`)) };
  });
}

export const ROUTES: Route[] = [
  keyed("/v1/messages", anthropicWire),
  keyed("/v1/responses", responsesWire),
  keyed("/v1/chat/completions", chatWire),
  keyed("/openai/v1/responses", responsesWire, "api-key"),
  route("/model/([^/]+)/invoke-with-response-stream", invokeWire, checkAwsCredentials),
  route("/model/([^/]+)/converse-stream", converseWire, checkAwsCredentials),
  route(`/v1beta/${GEMINI}`, geminiWire, checkGeminiKey),
  route(`/v1beta1/${VERTEX}/google/${GEMINI}`, geminiWire, checkAccessToken),
  route(`/v1/${VERTEX}/anthropic/models/([^/]+):streamRawPredict`, anthropicWire, checkAccessToken),
];
