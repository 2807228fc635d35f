import type { Models } from "@nightjar/agent";
import { createModel, type Model } from "@nightjar/models";
import type { StoredModel } from "@nightjar/store";
import type { RunContext } from "./context.ts";

/** The saved models, as last read. A model is made again only when what is saved of it has changed. */
export class TaskModels {
  saved: StoredModel[] = [];
  readonly #made = new Map<string, Model>();

  for(name: string): Models {
    return {
      primary: this.#make(this.saved.find((model) => model.name === name)),
      fallback: this.#make(this.saved.find((model) => model.isFallback && model.name !== name)),
    };
  }

  /** The server's choice, else the task's own. No other stands in for it. */
  classifier({ serverPolicy, journal }: RunContext): Model | null {
    return this.for(serverPolicy.classifierModel ?? journal.state.options.model).primary;
  }

  #make(saved: StoredModel | undefined): Model | null {
    if (!saved) return null;
    const key = JSON.stringify(saved);
    const model = this.#made.get(key) ?? createModel(saved);
    this.#made.set(key, model);
    return model;
  }
}
