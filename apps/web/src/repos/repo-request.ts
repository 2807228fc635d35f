import type { CredentialRequest, Repo, UpdateRepoRequest } from "@nightjar/protocol";
import type { FormValues } from "../lib/form-values.ts";

function readCredential(values: FormValues, saved: Repo["credential"]): CredentialRequest | null | undefined {
  const type = values.raw("credentialType");
  if (type === "none") return saved ? null : undefined;
  const secret = values.text(type === "token" ? "credential.token" : "credential.privateKey");
  if (type === saved?.type && secret === undefined && !values.checked("newKeyPair")) return undefined;
  return type === "token"
    ? { type, token: secret ?? "", username: values.text("credential.username") }
    : { type: "deployKey", privateKey: secret };
}

export function repoChanges(values: FormValues, saved?: Repo): UpdateRepoRequest {
  return {
    name: values.text("name"),
    credential: readCredential(values, saved?.credential ?? null),
    ...(values.text("url") !== saved?.url && { url: values.raw("url") }),
  };
}

/** Only if the box was changed: a form that was left open must not trust a repo again. */
export function trustChange(values: FormValues, saved: Pick<Repo, "trusted">): UpdateRepoRequest {
  const trusted = values.checked("trusted");
  return trusted === saved.trusted ? {} : { trusted };
}
