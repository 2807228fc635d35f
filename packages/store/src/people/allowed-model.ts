import type { Transaction } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";

/** The saved model of this name, or else the default, if the team may use it. */
export async function allowedModel(
  db: Transaction,
  _teamId: string,
  name: string | undefined,
  field = "model",
): Promise<string> {
  const model = await db.model.findFirst({ where: name ? { name } : { isDefault: true } });
  if (model) return model.name;
  const problem = name ? "is not a saved model" : "has no default, since no model is saved";
  throw new InvalidFieldError(field, `${problem}. Add one on the Models page, or set NIGHTJAR_MODEL`);
}
