import { Ajv, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import { complete, normalise, type Schema, undeclared } from "./schema.ts";

interface Content {
  $ref?: string;
  required?: boolean;
  content?: { "application/json"?: { schema?: Schema } };
}

interface Parameter {
  $ref?: string;
  name?: string;
  in?: string;
  required?: boolean;
  schema?: Schema;
}

export interface Operation {
  parameters?: Parameter[];
  requestBody?: Content;
  responses?: Record<string, Content>;
}

export interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  "x-webhooks": Record<string, { post: Operation }>;
  /** For refusals that any route can give, and few list. */
  refusal?: Schema;
}

export interface Checked {
  /** With placeholders for its other required fields. */
  body: unknown;
  violations: string[];
}

const GENERAL_REFUSALS = [401, 403, 404, 429];

function withoutNames(template: string): string {
  return template.replace(/\{\w*\}/g, "{}");
}

function createAjv(coerceTypes: false | "array"): Ajv {
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    logger: false,
    coerceTypes,
    code: { optimize: false },
  });
  return addFormats.default(ajv);
}

/** Holds requests, replies and webhooks to an OpenAPI document. Routes are written `GET /repos/{owner}`. */
export class Spec {
  readonly #document: OpenApi;
  readonly #operations = new Map<string, Operation>();
  readonly #prepared = new Map<string, { schema: Schema; validate: ValidateFunction }>();
  readonly #bodies = createAjv(false);
  readonly #queries = createAjv("array");

  constructor(document: OpenApi) {
    this.#document = document;
    for (const [path, methods] of Object.entries(document.paths))
      for (const [method, operation] of Object.entries(methods))
        this.#operations.set(`${method.toUpperCase()} ${withoutNames(path)}`, operation);
  }

  checkRequest(route: string, query: URLSearchParams, body: unknown): string[] {
    const operation = this.#operations.get(withoutNames(route));
    if (!operation) return [`${route} is not in the spec`];
    const parameters = (operation.parameters ?? [])
      .map((one) => this.#follow(one))
      .filter((one) => one.in === "query");
    const querySchema: Schema = {
      type: "object",
      properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema ?? {}])),
      required: parameters.flatMap(({ name, required }) => (required && name ? [name] : [])),
    };
    const isBodyOptional = operation.requestBody && !operation.requestBody.required;
    const bodySchema = this.#schemaOf(operation.requestBody) ?? { type: "null" };
    return [
      ...this.#violations(`${route} query`, querySchema, Object.fromEntries(query), this.#queries),
      ...this.#violations(`${route} body`, bodySchema, body ?? (isBodyOptional ? {} : null), this.#bodies),
    ];
  }

  checkReply(route: string, status: number, body: unknown): Checked {
    const responses = this.#operations.get(withoutNames(route))?.responses ?? {};
    const listed = responses[status] ?? responses[`${Math.floor(status / 100)}XX`];
    if (!listed && !GENERAL_REFUSALS.includes(status))
      return { body, violations: [`${route} never answers ${status}`] };
    const schema = listed ? this.#schemaOf(listed) : this.#document.refusal;
    return schema ? this.#check(`${route} ${status}`, schema, body) : { body, violations: [] };
  }

  checkWebhook(name: string, payload: unknown): Checked {
    const schema = this.#schemaOf(this.#document["x-webhooks"][name]?.post.requestBody);
    return schema
      ? this.#check(`webhook ${name}`, schema, payload)
      : { body: payload, violations: [`webhook ${name} is not in the spec`] };
  }

  #resolve<T>(ref: string): T {
    const keys = ref.split("/").slice(1);
    return keys.reduce<unknown>((node, key) => (node as Record<string, unknown>)[key], this.#document) as T;
  }

  #follow<T extends { $ref?: string }>(node: T): T {
    return node.$ref ? this.#resolve(node.$ref) : node;
  }

  #schemaOf(holder: Content | undefined): Schema | undefined {
    return holder && this.#follow(holder).content?.["application/json"]?.schema;
  }

  /** Routes share schemas, and each takes a while to compile. */
  #prepare(published: Schema, ajv: Ajv): { schema: Schema; validate: ValidateFunction } {
    const key = JSON.stringify([ajv === this.#queries, published]);
    let prepared = this.#prepared.get(key);
    if (!prepared) {
      const schema = normalise(published, (ref) => this.#resolve(ref));
      prepared = { schema, validate: ajv.compile(schema) };
      this.#prepared.set(key, prepared);
    }
    return prepared;
  }

  #violations(where: string, published: Schema, value: unknown, ajv: Ajv): string[] {
    const { schema, validate } = this.#prepare(published, ajv);
    const unknown = undeclared(schema, value).map((path) => `${where}: ${path} is not in the spec`);
    return validate(value)
      ? unknown
      : [...unknown, `${where}: ${ajv.errorsText(validate.errors, { dataVar: "" })}`];
  }

  #check(where: string, published: Schema, partial: unknown): Checked {
    const body = complete(
      this.#prepare(published, this.#bodies).schema,
      JSON.parse(JSON.stringify(partial ?? null)),
    );
    return { body, violations: this.#violations(where, published, body, this.#bodies) };
  }
}
