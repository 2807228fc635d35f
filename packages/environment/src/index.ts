export * from "./contract.ts";
export { readDevContainer } from "./dev-container.ts";
export { readJUnit } from "./junit.ts";
export { propose } from "./proposal/propose.ts";
export { setupInputs } from "./setup-inputs.ts";
export { planToolchains, toolchainMismatches } from "./toolchains/plan.ts";
