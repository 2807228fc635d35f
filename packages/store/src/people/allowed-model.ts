import type { Model as ModelRow, Prisma } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";

/** The server's default comes first. Where a team may not use it, the oldest model that it may use does. */
export const DEFAULT_FIRST: Prisma.ModelOrderByWithRelationInput[] = [{ isDefault: "desc" }, { id: "asc" }];

export function isForTeam({ teamIds }: Pick<ModelRow, "teamIds">, teamId: string): boolean {
  return !Array.isArray(teamIds) || teamIds.includes(teamId);
}

/** The saved model of this name, or else the team's default. A model of other teams is answered as unknown. */
export async function allowedModel(
  db: Transaction,
  teamId: string,
  name: string | undefined,
  field = "model",
): Promise<string> {
  const select = { name: true, teamIds: true };
  const models = await db.model.findMany({ where: { name }, orderBy: DEFAULT_FIRST, select });
  const model = models.find((each) => isForTeam(each, teamId));
  if (model) return model.name;
  const problem = name
    ? "is not a saved model that this team may use"
    : "has no default, since no model is saved for this team";
  throw new InvalidFieldError(field, `${problem}. Add one on the Models page, or set NIGHTJAR_MODEL`);
}
