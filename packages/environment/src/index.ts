export * from "./contract.ts";
export { readDevContainer } from "./dev-container.ts";
export { readJUnit } from "./junit.ts";
export { setupInputs } from "./setup-inputs.ts";
