import { parseHostPattern } from "@nightjar/policy";
import { type CreateSecretRequest, PROXY_SECRET_FIELDS, type SecretAttachment } from "@nightjar/protocol";
import { InvalidFieldError, type OpenSecret } from "@nightjar/store";

const HTTPS_PORT = 443;

/** A pasted token brings stray space. A key of several lines needs its last line end, and no CR. */
function asMeant(value: string): string {
  return value.trim().includes("\n") ? value.replaceAll("\r\n", "\n") : value.trim();
}

/** Undefined for the whole host. */
function prefixOf(given: string): string | undefined {
  const path = given.replace(/^\/?/, "/").replace(/(?<!\/)\/+$/, "");
  if (path.includes("*"))
    throw new InvalidFieldError("path", "needs no star: it covers all that lies below it");
  if (/[\s\p{Cc}?#\\]|\/\/|\/(\.|%2e){1,2}(\/|$)/iu.test(path)) {
    throw new InvalidFieldError(
      "path",
      'must be a plain path such as /team/lib, with no host, query, space or ".."',
    );
  }
  return path || undefined;
}

function schemeOf({ scheme, username }: CreateSecretRequest, header: string): string {
  if (username === undefined) return scheme ?? (header.toLowerCase() === "authorization" ? "Bearer" : "");
  if (scheme !== undefined && scheme.toLowerCase() !== "basic")
    throw new InvalidFieldError("scheme", "must be Basic when there is a username");
  return "Basic";
}

function attachmentOf(request: CreateSecretRequest): SecretAttachment {
  const { host, header = "Authorization", path = "", username, readOnly } = request;
  if (host === undefined)
    throw new InvalidFieldError("host", "is needed for a secret that the proxy attaches");
  if (host.includes("*")) throw new InvalidFieldError("host", "must be one host, without a star");
  const parsed = parseHostPattern(host, "leading");
  if (typeof parsed === "string") throw new InvalidFieldError("host", parsed);
  return {
    ...{ host: parsed.host, port: parsed.port ?? HTTPS_PORT, header, scheme: schemeOf(request, header) },
    ...{ path: prefixOf(path), username, readOnly: readOnly || undefined },
  };
}

export function newSecret(request: CreateSecretRequest): OpenSecret {
  const { name, kind = "setup" } = request;
  const value = asMeant(request.value);
  if (kind !== "proxy") {
    const stray = PROXY_SECRET_FIELDS.find((field) => request[field] !== undefined);
    if (stray) throw new InvalidFieldError(stray, "is only for a secret of the kind proxy");
    return { name, kind, value, attachment: null };
  }
  if (!/^[ -~]+$/.test(value)) {
    throw new InvalidFieldError("value", "must be one line of printable ASCII, since it is sent in a header");
  }
  return { name, kind, value, attachment: attachmentOf(request) };
}
