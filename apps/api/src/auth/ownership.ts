import { Id } from "@nightjar/protocol";
import { InvalidFieldError, NotFoundError, type OwnedKind, type Store } from "@nightjar/store";
import { type Caller, isAdmin, type Right, requireRight, sees } from "./caller.ts";

const KIND_IN_PATH = new Map<string, OwnedKind>([
  ["teams", "team"],
  ["repos", "repo"],
  ["tasks", "task"],
  ["approvals", "approval"],
  ["best-of", "set of attempts"],
  ["batches", "batch"],
  ["schedules", "schedule"],
]);

/** Such as `repoId` and `approvalIds`. */
const NAMING_FIELD = /^(team|repo|task|approval|batch|schedule)Ids?$/;
/** Objects whose keys are people's own words. */
const FREE_FIELDS = ["answers", "variables"];

interface Reference {
  kind: OwnedKind;
  id: string;
  field: string;
}

/** What a route such as `/api/v1/tasks/:id/diff` is about. */
export function kindInPath(routeUrl = ""): OwnedKind | undefined {
  return KIND_IN_PATH.get(/^\/api\/v1\/([^/]+)\/:id(\/|$)/.exec(routeUrl)?.[1] ?? "");
}

function referencesIn(value: unknown, path: string[] = []): Reference[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const kind = NAMING_FIELD.exec(key)?.[1] as OwnedKind | undefined;
    if (!kind) return FREE_FIELDS.includes(key) ? [] : referencesIn(inner, [...path, key]);
    const ids = [inner].flat().filter((id) => typeof id === "string");
    return ids.map((id) => ({ kind, id, field: [...path, key].join(".") }));
  });
}

/** Another team's things are answered as if they did not exist. */
export class Ownership {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async checkPath(caller: Caller, right: Right, kind: OwnedKind | undefined, id = ""): Promise<void> {
    // The route's schema refuses a malformed id.
    if (isAdmin(caller) || !kind || !Id.safeParse(id).success) return requireRight(caller, right);
    const teamId = await this.#store.owners.teamOf(kind, id);
    if (!sees(caller, teamId)) throw new NotFoundError(kind, id);
    requireRight(caller, right, teamId);
  }

  async checkBody(caller: Caller, right: Right, body: unknown): Promise<void> {
    if (isAdmin(caller)) return;
    const distinct = new Map(referencesIn(body).map((each) => [`${each.kind} ${each.id}`, each]));
    for (const { kind, id, field } of distinct.values()) {
      const teamId = await this.#store.owners.teamOf(kind, id);
      if (!sees(caller, teamId)) throw new InvalidFieldError(field, `names no ${kind}`);
      requireRight(caller, right, teamId);
    }
  }
}
