import { readdir, readFile } from "node:fs/promises";
import { PrismaPg } from "@prisma/adapter-pg";
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from "@prisma/driver-adapter-utils";
import pg from "pg";

const SCHEMA_DIR = new URL("../../../prisma/", import.meta.url);
const OID = { char: 18, name: 19, text: 25, charArray: 1002, nameArray: 1003, textArray: 1009 };
const READABLE_AS: Record<number, number> = {
  [OID.char]: OID.text,
  [OID.name]: OID.text,
  [OID.charArray]: OID.textArray,
  [OID.nameArray]: OID.textArray,
};

/** Node has it, but only the browser's library declares it. */
declare const WebAssembly: {
  instantiate(bytes: Buffer, imports: object): Promise<{ instance: { exports: Record<string, unknown> } }>;
};

type Adapter = Awaited<ReturnType<PrismaPg["connect"]>>;
type Query = Parameters<Adapter["queryRaw"]>[0];

/** Introspection reads catalogue types that the adapter refuses, so they are passed off as text. */
function readCatalogueTypes(adapter: Adapter): Adapter {
  const { performIO } = adapter as unknown as { performIO(query: Query): Promise<pg.QueryArrayResult> };
  const { queryRaw } = adapter;
  adapter.queryRaw = async (query) => {
    const result = await performIO.call(adapter, query);
    const fields = result.fields.map((field) => ({
      ...field,
      dataTypeID: READABLE_AS[field.dataTypeID] ?? field.dataTypeID,
    }));
    const typed = await queryRaw.call({ performIO: async () => ({ ...result, fields }) }, query);
    const columnTypes = typed.columnTypes.map((type, column) =>
      result.fields[column]?.dataTypeID === OID.char ? ColumnTypeEnum.Character : type,
    );
    return { ...typed, columnTypes };
  };
  return adapter;
}

async function loadEngine(): Promise<typeof import("@prisma/schema-engine-wasm/schema_engine_bg")> {
  Object.assign(globalThis, { PRISMA_WASM_PANIC_REGISTRY: { set_message: console.error } });
  const bindings = await import("@prisma/schema-engine-wasm/schema_engine_bg");
  const wasm = await readFile(
    new URL("schema_engine_bg.wasm", import.meta.resolve("@prisma/schema-engine-wasm")),
  );
  const { instance } = await WebAssembly.instantiate(wasm, { "./schema_engine_bg.js": bindings });
  bindings.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
  return bindings;
}

let engineLoaded: ReturnType<typeof loadEngine> | undefined;

/** The SQL that takes a database to the schema. Empty when they agree. */
export async function schemaDrift(databaseUrl: string): Promise<string> {
  engineLoaded ??= loadEngine();
  const { SchemaEngine } = await engineLoaded;
  const paths = (await readdir(SCHEMA_DIR)).filter((path) => path.endsWith(".prisma"));
  const files = await Promise.all(
    paths.map(async (path) => ({ path, content: await readFile(new URL(path, SCHEMA_DIR), "utf8") })),
  );
  const pool = new pg.Pool({ connectionString: databaseUrl });
  try {
    const factory = new PrismaPg(pool);
    const connect = factory.connect.bind(factory);
    factory.connect = async () => readCatalogueTypes(await connect());
    const engine = await SchemaEngine.new(
      { datamodels: files.map(({ path, content }) => [path, content]) },
      () => {},
      bindMigrationAwareSqlAdapterFactory(factory),
    );
    const { exitCode, stdout } = await engine.diff({
      from: { tag: "schemaDatasource", files, configDir: "." },
      to: { tag: "schemaDatamodel", files },
      script: true,
      exitCode: true,
      filters: { externalTables: [], externalEnums: [] },
    });
    return exitCode === 0 ? "" : String(stdout);
  } finally {
    await pool.end();
  }
}
