import type { Basics } from "../basics.ts";
import { Askers } from "./askers.ts";

export { allowedModel } from "./allowed-model.ts";

export interface PeopleParts {
  askers: Askers;
}

export function peopleParts({ db }: Basics): PeopleParts {
  return { askers: new Askers(db) };
}
