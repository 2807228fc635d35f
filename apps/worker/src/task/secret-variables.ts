import type { SecretKind } from "@nightjar/protocol";
import { formatDestination } from "@nightjar/sandbox";
import type { OpenSecret } from "@nightjar/store";

export function secretVariables(secrets: OpenSecret[], ...kinds: SecretKind[]): Record<string, string> {
  return Object.fromEntries(
    secrets.filter(({ kind }) => kinds.includes(kind)).map(({ name, value }) => [name, value]),
  );
}

/** For the briefing. */
export function describeSecrets(secrets: OpenSecret[]): string[] {
  const names = Object.keys(secretVariables(secrets, "agent"));
  const hosts = new Set(
    secrets.flatMap(({ attachment }) => (attachment ? formatDestination(attachment) : [])),
  );
  return [
    names.length > 0 &&
      `Commands have these secrets as variables: ${names.join(", ")}. Their values show as [secret NAME]. Never write one into the repository.`,
    hosts.size > 0 && `Credentials are added for you to requests to ${[...hosts].join(", ")}.`,
  ].filter((line) => line !== false);
}
