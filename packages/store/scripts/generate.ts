import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const prisma = fileURLToPath(import.meta.resolve("prisma/build/index.js"));
const schema = fileURLToPath(new URL("../../../prisma", import.meta.url));

execFileSync(process.execPath, [prisma, "generate", "--no-hints", "--schema", schema], {
  stdio: "inherit",
  // Generating never runs the schema engine, but Prisma downloads it unless told of some executable.
  env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" },
});
