import { readDocument } from "@nightjar/eval";
import {
  CreateModelRequest,
  connectionFault,
  type ModelConnection,
  ModelName,
  splitModelName,
} from "@nightjar/protocol";
import { allItems, type NightjarClient } from "@nightjar/sdk";
import { z } from "zod";

const MAX_MODELS = 20;

const ModelsFile = z
  .array(
    CreateModelRequest.omit({ isDefault: true, isFallback: true, teamIds: true }).superRefine(
      (model, context) => {
        const fault = connectionFault(model);
        if (fault) context.addIssue({ code: "custom", path: [fault.field], message: fault.message });
      },
    ),
  )
  .min(1)
  .max(MAX_MODELS)
  .refine((models) => new Set(models.map(({ name }) => name)).size === models.length, "names a model twice");

export interface ModelOptions {
  model?: string[];
  models?: string;
}

/** A key that was given for one provider is never sent to another. */
function siblingOf(given: ModelConnection | null, name: string): ModelConnection {
  const { error } = ModelName.safeParse(name);
  if (error) throw new Error(`--model ${name} ${error.issues[0]?.message}.`);
  if (!given || splitModelName(given.name).provider !== splitModelName(name).provider) {
    throw new Error(
      `--model ${name} is reached as NIGHTJAR_MODEL is, so set that to a model of the same provider. ` +
        "For several providers, use --models FILE.",
    );
  }
  return { ...given, name };
}

export async function chooseModels(
  { model: names, models: file }: ModelOptions,
  given: ModelConnection | null,
): Promise<ModelConnection[]> {
  if (names) return [...new Set(names)].map((name) => siblingOf(given, name));
  if (file === undefined) return given ? [given] : [];
  const models = await readDocument(file, ModelsFile);
  return models.map((model) => ({ url: null, key: null, contextTokens: null, prices: null, ...model }));
}

/** The service started with the first. It may still hold models, prices and windows from an earlier eval. */
export async function saveModels(
  client: NightjarClient,
  [first, ...others]: ModelConnection[],
): Promise<void> {
  for (const { id, fromEnvironment } of await allItems((after) => client.listModels({ after }))) {
    if (!fromEnvironment) await client.deleteModel(id);
    else if (first)
      await client.updateModel(id, { prices: first.prices, contextTokens: first.contextTokens });
  }
  for (const model of others) {
    await client.createModel(model).catch((error: Error) => {
      throw new Error(`Cannot use ${model.name}: ${error.message}`);
    });
  }
}
