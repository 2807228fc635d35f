import { SECRET_PLACEHOLDER, type SecretAttachment, type SecretKind } from "@nightjar/protocol";
import { formatDestination } from "@nightjar/sandbox";
import type { OpenSecret } from "@nightjar/store";

/** What an `.npmrc` usually names. Some clients give up on the whole file when its variable is missing. */
const USUAL_TOKEN_NAMES = ["NPM_TOKEN", "NODE_AUTH_TOKEN"];

function attachmentsOf(secrets: OpenSecret[]): SecretAttachment[] {
  return secrets.flatMap(({ attachment }) => attachment ?? []);
}

/** A sandbox has no SSH, so git asks by HTTPS wherever the proxy has a credential for that. */
function sshAsHttps(attachments: SecretAttachment[]): [string, string][] {
  const rewrites = attachments.flatMap((attachment) => {
    const key = `url.https://${formatDestination(attachment).replace(/:443$/, "")}/.insteadOf`;
    const login = `git@${formatDestination(attachment).replace(/:\d+$/, "")}`;
    return [`${login}:`, `ssh://${login}/`].map((start) => [start, key] as const);
  });
  const settings = [...new Map(rewrites)];
  return [
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...settings.flatMap(([start, key], at): [string, string][] => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, start],
    ]),
  ];
}

/** What lets clients that expect to hold a credential do without. */
function standIns(secrets: OpenSecret[]): [string, string][] {
  const attachments = attachmentsOf(secrets);
  if (attachments.length === 0) return [];
  const logins = secrets.filter(({ attachment }) => attachment?.header.toLowerCase() === "authorization");
  const names = [...USUAL_TOKEN_NAMES, ...logins.map(({ name }) => name)];
  return [...names.map((name): [string, string] => [name, SECRET_PLACEHOLDER]), ...sshAsHttps(attachments)];
}

/** With `agent`, which every command gets, come the stand-ins for the secrets that the proxy attaches. */
export function secretVariables(secrets: OpenSecret[], ...kinds: SecretKind[]): Record<string, string> {
  return Object.fromEntries([
    ...(kinds.includes("agent") ? standIns(secrets) : []),
    ...secrets.filter(({ kind }) => kinds.includes(kind)).map(({ name, value }) => [name, value]),
  ]);
}

/** For the briefing. */
export function describeSecrets(secrets: OpenSecret[]): string[] {
  const names = secrets.filter(({ kind }) => kind === "agent").map(({ name }) => name);
  const places = new Set(
    attachmentsOf(secrets).map(
      (to) => `${formatDestination(to)}${to.path ?? ""}${to.readOnly ? " (read-only)" : ""}`,
    ),
  );
  return [
    names.length > 0 &&
      `Commands have these secrets as variables: ${names.join(", ")}. Their values show as [secret NAME]. Never write one into the repository.`,
    places.size > 0 && `Credentials are added for you to requests to ${[...places].join(", ")}.`,
  ].filter((line) => line !== false);
}
