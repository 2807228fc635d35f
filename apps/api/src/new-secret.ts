import { parseHostPattern } from "@nightjar/policy";
import type { CreateSecretRequest, SecretAttachment } from "@nightjar/protocol";
import { InvalidFieldError, type OpenSecret } from "@nightjar/store";

const HTTPS_PORT = 443;

/** A pasted token brings stray space. A key of several lines needs its last line end, and no CR. */
function asMeant(value: string): string {
  return value.trim().includes("\n") ? value.replaceAll("\r\n", "\n") : value.trim();
}

function attachmentOf({ host, header = "Authorization", scheme }: CreateSecretRequest): SecretAttachment {
  if (host === undefined)
    throw new InvalidFieldError("host", "is needed for a secret that the proxy attaches");
  if (host.includes("*")) throw new InvalidFieldError("host", "must be one host, without a star");
  const parsed = parseHostPattern(host, "leading");
  if (typeof parsed === "string") throw new InvalidFieldError("host", parsed);
  const usualScheme = header.toLowerCase() === "authorization" ? "Bearer" : "";
  return { host: parsed.host, port: parsed.port ?? HTTPS_PORT, header, scheme: scheme ?? usualScheme };
}

export function newSecret(request: CreateSecretRequest): OpenSecret {
  const { name, kind = "setup" } = request;
  const value = asMeant(request.value);
  if (kind !== "proxy") {
    const stray = (["host", "header", "scheme"] as const).find((field) => request[field] !== undefined);
    if (stray) throw new InvalidFieldError(stray, "is only for a secret of the kind proxy");
    return { name, kind, value, attachment: null };
  }
  if (!/^[ -~]+$/.test(value)) {
    throw new InvalidFieldError("value", "must be one line of printable ASCII, since it is sent in a header");
  }
  return { name, kind, value, attachment: attachmentOf(request) };
}
