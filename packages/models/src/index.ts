export { createModel, type ModelOptions } from "./create-model.ts";
export { describeModel, outputRoom } from "./describe.ts";
export { estimateTokens } from "./estimate.ts";
export { fetchConfigured } from "./http.ts";
export { inspectFile } from "./images.ts";
export type * from "./model.ts";
export { probeModel } from "./probe.ts";
