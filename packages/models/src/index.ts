export { createModel, type ModelOptions } from "./create-model.ts";
export { describeModel, type ModelDescription, outputRoom } from "./describe.ts";
export { estimateTokens } from "./estimate.ts";
export { fetchConfigured } from "./http.ts";
export { inspectFile } from "./images.ts";
export type * from "./model.ts";
export { PRICES_DATE } from "./model-table.ts";
export { type ProbeResult, probeModel } from "./probe.ts";
