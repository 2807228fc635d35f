/** As much of JSON Schema as is walked here. The validator reads all of it. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  nullable?: boolean;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

const PLACEHOLDERS: Record<string, unknown> = {
  uri: "https://example.test/",
  "uri-template": "https://example.test/",
  email: "user@example.test",
  "date-time": "2020-01-01T00:00:00Z",
  string: "",
  integer: 0,
  number: 0,
  boolean: false,
  array: [],
};

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Inlines references and spells OpenAPI's `nullable` as JSON Schema does. */
export function normalise(schema: Schema, resolve: (ref: string) => Schema, open: string[] = []): Schema {
  const { $ref, nullable, properties, additionalProperties, items, ...rest } = schema;
  // A type that holds itself is checked to one level.
  if ($ref)
    return open.includes($ref)
      ? { additionalProperties: true }
      : normalise(resolve($ref), resolve, [...open, $ref]);
  const inner = (one: Schema): Schema => normalise(one, resolve, open);
  const plain: Schema = { ...rest };
  if (items) plain.items = inner(items);
  if (properties)
    plain.properties = Object.fromEntries(
      Object.entries(properties).map(([name, one]) => [name, inner(one)]),
    );
  if (additionalProperties !== undefined)
    plain.additionalProperties =
      typeof additionalProperties === "object" ? inner(additionalProperties) : additionalProperties;
  for (const key of ["allOf", "anyOf", "oneOf"] as const)
    if (schema[key]) plain[key] = schema[key].map(inner);
  return nullable ? { anyOf: [plain, { type: "null" }] } : plain;
}

function merge(one: Schema, other: Schema): Schema {
  const properties = { ...other.properties, ...one.properties };
  return { ...other, ...one, properties, required: [...(one.required ?? []), ...(other.required ?? [])] };
}

/** Each way in which a value could meet the schema. */
function alternatives({ allOf, anyOf, oneOf, ...own }: Schema): Schema[] {
  const choices = (anyOf ?? oneOf)?.flatMap(alternatives).map((choice) => merge(choice, own)) ?? [own];
  return choices.map((choice) =>
    (allOf ?? []).reduce((merged, part) => merge(merged, alternatives(part)[0] ?? {}), choice),
  );
}

function bestFit(schema: Schema, value: unknown): Schema {
  const choices = alternatives(schema);
  const fits = ({ type, properties = {} }: Schema): boolean =>
    isRecord(value)
      ? Object.keys(value).every((name) => name in properties)
      : (type === "array") === Array.isArray(value);
  return choices.find(fits) ?? choices[0] ?? schema;
}

/** Fields that the schema does not name. JSON Schema allows them, which would let a misspelling pass. */
export function undeclared(schema: Schema, value: unknown, path = ""): string[] {
  const { items = {}, properties = {}, additionalProperties } = bestFit(schema, value);
  if (Array.isArray(value))
    return value.flatMap((item, index) => undeclared(items, item, `${path}/${index}`));
  if (!isRecord(value) || (additionalProperties && Object.keys(properties).length === 0)) return [];
  return Object.entries(value).flatMap(([name, inner]) => {
    const declared = properties[name];
    return declared ? undeclared(declared, inner, `${path}/${name}`) : [`${path}/${name}`];
  });
}

/** Adds placeholders for the required fields that a mock has no reason to care about. */
export function complete(schema: Schema, value: unknown): unknown {
  if (value === null || (value === undefined && alternatives(schema).some(({ type }) => type === "null")))
    return null;
  const { type, format, items = {}, properties = {}, required = [], enum: allowed } = bestFit(schema, value);
  if (Array.isArray(value)) return value.map((item) => complete(items, item));
  if (value !== undefined && !isRecord(value)) return value;
  const placeholder = allowed?.[0] ?? PLACEHOLDERS[format ?? ""] ?? PLACEHOLDERS[String(type)];
  if (value === undefined && placeholder !== undefined) return placeholder;
  const names = new Set([...required, ...Object.keys(value ?? {})]);
  return Object.fromEntries(
    [...names].map((name) => [name, complete(properties[name] ?? {}, value?.[name])]),
  );
}
