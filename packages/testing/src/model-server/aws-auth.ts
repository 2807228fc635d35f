/** Signature Version 4, worked out apart from the library that signs. */
import { createHmac, hash } from "node:crypto";
import type { ModelServerOptions } from "./types.ts";
import type { Answer, Arrival } from "./wire.ts";

const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=(\w+)\/\S+, SignedHeaders=(\S+), Signature=(\w+)$/;

function denial(type: string, message: string): Answer {
  return { status: 403, headers: { "x-amzn-errortype": type }, body: { message } };
}

function canonicalRequest({ request, body }: Arrival, signedHeaders: string): string {
  // Every service but S3 escapes the path a second time.
  const path = (request.url ?? "").split("/").map(encodeURIComponent).join("/");
  const headers = signedHeaders.split(";").map((name) => `${name}:${request.headers[name]}\n`);
  return [request.method, path, "", headers.join(""), signedHeaders, hash("sha256", body)].join("\n");
}

export function checkAwsCredentials(
  arrival: Arrival,
  { key, accessKey }: ModelServerOptions,
): Answer | undefined {
  const {
    authorization = "",
    "x-amz-date": time = "",
    "x-amz-security-token": token,
  } = arrival.request.headers;
  if (key !== undefined && authorization === `Bearer ${key}`) return undefined;
  const [, id, signedHeaders = "", signature] = AUTHORIZATION.exec(authorization) ?? [];
  if (!accessKey || id !== accessKey.accessKeyId || token !== accessKey.sessionToken)
    return denial("UnrecognizedClientException", "The security token included in the request is invalid.");

  const canonical = canonicalRequest(arrival, signedHeaders);
  const scope = [String(time).slice(0, 8), accessKey.region, "bedrock", "aws4_request"];
  const toSign = ["AWS4-HMAC-SHA256", time, scope.join("/"), hash("sha256", canonical)].join("\n");
  const expected = [...scope, toSign].reduce<Buffer>(
    (secret, part) => createHmac("sha256", secret).update(part).digest(),
    Buffer.from(`AWS4${accessKey.secretAccessKey}`),
  );
  if (signature === expected.toString("hex")) return undefined;
  return denial(
    "InvalidSignatureException",
    `The request signature we calculated does not match the signature you provided.\n\nThe Canonical String for this request should have been\n'${canonical}'`,
  );
}
