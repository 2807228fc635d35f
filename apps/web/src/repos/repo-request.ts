import type { CredentialRequest, Repo, RepoSettings, UpdateRepoRequest } from "@nightjar/protocol";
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

export function settingsLists({ permissions, sandbox }: RepoSettings): Record<string, string[] | undefined> {
  return {
    "settings.permissions.allow": permissions?.allow,
    "settings.permissions.ask": permissions?.ask,
    "settings.permissions.deny": permissions?.deny,
    "settings.sandbox.network.allowedDomains": sandbox?.network?.allowedDomains,
    "settings.sandbox.network.deniedDomains": sandbox?.network?.deniedDomains,
  };
}

/**
 * Only what was edited. Approvals add rules to a repo while its form is open, and a list's entry may span
 * lines: sending an untouched list back would undo the first and split the second.
 */
export function repoChanges(values: FormValues, saved?: Repo): UpdateRepoRequest {
  const savedLists = { checks: saved?.checks, ...settingsLists(saved?.settings ?? {}) } as Record<
    string,
    string[] | undefined
  >;
  const isEdited = (name: string): boolean => values.raw(name) !== (savedLists[name] ?? []).join("\n");
  const list = (name: string): string[] | undefined =>
    isEdited(name) ? values.lines(name) : savedLists[name];
  const rules = (kind: string): string[] | undefined => list(`settings.permissions.${kind}`);
  const hosts = (kind: string): string[] | undefined => list(`settings.sandbox.network.${kind}Domains`);
  const settings = {
    permissions: { allow: rules("allow"), ask: rules("ask"), deny: rules("deny") },
    sandbox: { network: { allowedDomains: hosts("allowed"), deniedDomains: hosts("denied") } },
  };
  return {
    name: values.text("name"),
    setup: values.text("setup") ?? null,
    trusted: values.checked("trusted"),
    credential: readCredential(values, saved?.credential ?? null),
    ...(values.text("url") !== saved?.url && { url: values.raw("url") }),
    ...(isEdited("checks") && { checks: list("checks") }),
    ...(Object.keys(settingsLists({})).some(isEdited) && { settings }),
  };
}
