import type { Actor, Me } from "@nightjar/protocol";
import { changesBetween, readTarget, type Store } from "@nightjar/store";

type Action =
  "createFirstAdmin" | "signIn" | "signInWithSso" | "join" | "joinWithSso" | "linkSso" | "resetPassword";

interface Failure {
  actor?: Actor;
  email?: string;
  address: string;
  reason: string;
}

const NOBODY: Actor = { id: null, name: "Not signed in" };

/** People choose their names, so it is the account's email that says whose id this is. */
const MAKES_ACCOUNT: Action[] = ["createFirstAdmin", "join", "joinWithSso"];

/** These routes have no caller, so the audit log's own hook passes them over. */
export async function recordEntry(
  { audit, db }: Store,
  action: Action,
  { id, name }: Pick<Me, "id" | "name">,
): Promise<void> {
  const account = id && MAKES_ACCOUNT.includes(action) ? await readTarget(db, "person", id) : null;
  const changes = changesBetween({}, { email: account?.email });
  await audit.record({ actor: { id, name }, action, target: { kind: "person", id, name }, changes });
}

/** Only an account's name is kept, and never what was typed, which can be a password. */
export async function recordFailedEntry(
  { audit, accounts }: Store,
  { actor = NOBODY, email, address, reason }: Failure,
): Promise<void> {
  const person = email === undefined ? null : await accounts.withEmail(email);
  await audit.record({
    actor,
    action: "failSignIn",
    target: { kind: "person", ...person },
    changes: [
      { field: "reason", from: null, to: reason },
      { field: "address", from: null, to: address },
    ],
  });
}
