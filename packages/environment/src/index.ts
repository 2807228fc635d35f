export * from "./contract.ts";
export { readDevContainer } from "./dev-container.ts";
export { at, entriesAt, folderOf, nameOf, readText, textsAt, tryData } from "./files.ts";
export { countTests, readTestCases, type TestCase } from "./junit.ts";
export { propose } from "./proposal/propose.ts";
export { buildsTheProject, namedFiles, setupInputs } from "./setup-inputs.ts";
export { planToolchains, toolchainMismatches } from "./toolchains/plan.ts";
