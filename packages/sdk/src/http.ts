import { v4 as uuid } from "uuid";
import { ApiError, UnreachableError } from "./api-error.ts";
import { Connection, type ConnectionListener } from "./socket.ts";

export interface ClientOptions {
  /** The service's address, such as `http://127.0.0.1:7470`. */
  baseUrl: string;
  /** A bearer token. Without one, a browser sends its session cookie. */
  token?: string;
  /** Sent with every request. In Node, this is where a session's `cookie` and `origin` go. */
  headers?: Record<string, string>;
}

export interface CreateOptions {
  /** Pass the same key when repeating a request whose answer was lost. By default each call has a new one. */
  idempotencyKey?: string;
}

export type Query = Record<string, string | number | boolean | undefined>;

export function newIdempotencyKey(): string {
  // Browsers withhold crypto.randomUUID from pages served over plain HTTP.
  return uuid();
}

/** A template tag that keeps each value within one segment of the path. */
export function route(parts: TemplateStringsArray, ...values: string[]): string {
  // No escaping hides these from a URL's parser, which would send the request to the path above.
  const dots = values.find((value) => value === "." || value === "..");
  if (dots) throw new RangeError(`"${dots}" is not an id or a name.`);
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Replies are typed but not validated: a newer service may send fields and values that this client lacks. */
export class Http {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  url(path: string, query: Query = {}): string {
    const url = new URL(`/api/v1${path}`, this.#options.baseUrl);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return url.href;
  }

  connect(listener: ConnectionListener): Connection {
    return new Connection(this.#options, listener);
  }

  async get<Reply>(path: string, query?: Query): Promise<Reply> {
    return this.read(await this.send("GET", this.url(path, query)), "json") as Promise<Reply>;
  }

  async write<Reply>(method: "POST" | "PATCH" | "PUT", path: string, body?: object): Promise<Reply> {
    return this.read(await this.send(method, this.url(path), body), "json") as Promise<Reply>;
  }

  async create<Reply>(path: string, body: object | undefined, options: CreateOptions = {}): Promise<Reply> {
    const headers = { "idempotency-key": options.idempotencyKey ?? newIdempotencyKey() };
    return this.read(await this.send("POST", this.url(path), body, headers), "json") as Promise<Reply>;
  }

  async delete(path: string): Promise<void> {
    await this.send("DELETE", this.url(path));
  }

  /** A reply that breaks off, or a page that a proxy sent in its place, is no answer either. */
  async read<Form extends "json" | "text" | "blob">(
    response: Response,
    form: Form,
  ): Promise<Awaited<ReturnType<Response[Form]>>> {
    try {
      return (await response[form]()) as Awaited<ReturnType<Response[Form]>>;
    } catch (cause) {
      throw new UnreachableError(this.#options.baseUrl, cause);
    }
  }

  async send(method: string, url: string, body?: object, extra?: Record<string, string>): Promise<Response> {
    const { baseUrl, token } = this.#options;
    const headers = new Headers({ ...this.#options.headers, ...extra });
    if (token) headers.set("authorization", `Bearer ${token}`);
    const isJson = body !== undefined && !(body instanceof Blob);
    if (isJson) headers.set("content-type", "application/json");
    const request = { method, headers, body: isJson ? JSON.stringify(body) : body };
    const response = await fetch(url, request).catch((cause) => {
      throw new UnreachableError(baseUrl, cause);
    });
    if (!response.ok) throw await ApiError.from(response);
    return response;
  }
}
