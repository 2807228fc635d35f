import { mkdir, writeFile } from "node:fs/promises";
import { MIGRATIONS_DIR, migrate } from "../src/migrate.ts";
import { schemaDrift } from "./schema-drift.ts";

const [name, databaseUrl] = process.argv.slice(2);
if (!name || !databaseUrl) throw new Error("Usage: new-migration NAME URL_OF_A_SCRATCH_DATABASE");

await migrate(databaseUrl);
const sql = await schemaDrift(databaseUrl);
if (sql === "") {
  console.log("The migrations already match the schema.");
} else {
  const stamp = new Date().toISOString().replace(/\D/g, "").slice(0, 14);
  const folder = `${MIGRATIONS_DIR}/${stamp}_${name}`;
  await mkdir(folder, { recursive: true });
  await writeFile(`${folder}/migration.sql`, sql);
  console.log(`Wrote ${folder}`);
}
