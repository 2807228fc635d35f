import { readdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import type { Schema } from "./schema.ts";
import { type OpenApi, type Operation, Spec } from "./spec.ts";

// GitLab publishes its OpenAPI file in no package, and that file has no webhooks. It does publish its own Go
// client, whose declarations give each route, parameter, field and type. They are read here as a spec.
// Compiling the module would take most of a minute.

const MODULE = "gitlab.com/gitlab-org/api/client-go@v1.46.0";

const BASIC_TYPES: Record<string, Schema> = {
  string: { type: "string" },
  bool: { type: "boolean" },
  int: { type: "integer" },
  int64: { type: "integer" },
  float64: { type: "number" },
  "time.Time": { type: "string", format: "date-time" },
};

const NAMED_TYPE = /^type (\w+) (?:struct \{\n(.*?)^\}|([\w.[\]*]+)$)/gms;
const FIELD = /^\t(?:\w+ +(\S+) +`(.*)`|([A-Z]\w+)$)/gm;
const CONSTANT = /^\t\w+ +(\w+) += ("[^"]*"|\d+)/gm;
const METHOD = /^func \(s \*\w+Service\) \w+\((.*?)\) .*?^\}/gms;

class Declarations {
  readonly #structs = new Map<string, string>();
  readonly #aliases = new Map<string, string>();
  readonly #constants: Map<string | undefined, RegExpExecArray[]>;

  constructor(source: string) {
    for (const [, name = "", fields, alias = ""] of source.matchAll(NAMED_TYPE))
      if (fields === undefined) this.#aliases.set(name, alias);
      else this.#structs.set(name, fields);
    this.#constants = Map.groupBy(source.matchAll(CONSTANT), ([, type]) => type);
  }

  /** A struct's fields by their name in a tag, with those of the structs that it embeds. */
  fields(struct: string, tag: "json" | "url"): [string, Schema][] {
    return [...(this.#structs.get(struct) ?? "").matchAll(FIELD)].flatMap(
      ([, type = "", tags = "", embedded]): [string, Schema][] => {
        if (embedded) return this.fields(embedded, tag);
        const name = new RegExp(`${tag}:"([^",]+)`).exec(tags)?.[1];
        // Go takes null for any field.
        return name ? [[name, { anyOf: [this.schema(type), { type: "null" }] }]] : [];
      },
    );
  }

  schema(goType: string): Schema {
    const type = goType.replace(/^\*/, "");
    if (type.startsWith("[]")) return { type: "array", items: this.schema(type.slice(2)) };
    if (this.#structs.has(type)) return { $ref: `#/types/${type}` };
    const alias = this.#aliases.get(type);
    if (!alias) return BASIC_TYPES[type] ?? { additionalProperties: true };
    return {
      ...this.schema(alias),
      enum: this.#constants.get(type)?.map(([, , value = ""]) => JSON.parse(value)),
    };
  }

  types(): Record<string, Schema> {
    const schemaOf = (name: string): Schema => ({
      type: "object",
      properties: Object.fromEntries(this.fields(name, "json")),
    });
    return Object.fromEntries([...this.#structs.keys()].map((name) => [name, schemaOf(name)]));
  }
}

function json(schema: Schema): NonNullable<Operation["requestBody"]> {
  return { content: { "application/json": { schema } } };
}

function readPaths(source: string, declarations: Declarations): OpenApi["paths"] {
  const paths: OpenApi["paths"] = {};
  for (const [code, parameters = ""] of source.matchAll(METHOD)) {
    const path = /withPath\("([^"]+)"/.exec(code)?.[1]?.replace(/%[sdv]/g, "{}");
    const replyType = /\bdo\[(.+)\]\(s\.client/.exec(code)?.[1];
    if (!path || !replyType) continue;
    const method = /http\.Method(\w+)/.exec(code)?.[1] ?? "Get";
    const options = /\*(\w+Options)\b/.exec(parameters)?.[1] ?? "";
    const query = method === "Get" ? declarations.fields(options, "url") : [];
    const operation: Operation = {
      parameters: query.map(([name, schema]) => ({ name, in: "query", schema })),
      requestBody: method !== "Get" && options ? json(declarations.schema(options)) : undefined,
      responses: { "2XX": json(declarations.schema(replyType)), "4XX": {} },
    };
    paths[`/${path}`] = { [method]: operation, ...paths[`/${path}`] };
  }
  return paths;
}

/** Webhooks go by the names of the client's types, such as `MergeCommentEvent`. */
export async function loadGitLabSpec(): Promise<Spec> {
  const { stdout } = await execa("go", ["mod", "download", "-json", MODULE], { cwd: tmpdir() });
  const folder = (JSON.parse(stdout) as { Dir: string }).Dir;
  const names = (await readdir(folder)).filter((name) => name.endsWith(".go") && !name.endsWith("_test.go"));
  const source = (await Promise.all(names.map((name) => readFile(join(folder, name), "utf8")))).join("\n");
  const declarations = new Declarations(source);
  const types = declarations.types();
  const events = Object.keys(types).filter((name) => name.endsWith("Event"));
  const webhooks = events.map((name) => [name, { post: { requestBody: json(declarations.schema(name)) } }]);
  const document = {
    types,
    paths: readPaths(source, declarations),
    "x-webhooks": Object.fromEntries(webhooks),
  };
  return new Spec(document);
}
