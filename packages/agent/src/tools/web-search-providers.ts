import type { SearchSettings } from "@nightjar/protocol";
import { convert } from "html-to-text";
import { z } from "zod";

export interface Hit {
  url: string;
  title: string;
  snippet: string;
}

export interface Provider {
  name: string;
  request(query: string, settings: SearchSettings): { url: URL; headers: Record<string, string> };
  /** Null when the document is not this provider's. `failedEngines` explain a list that is empty. */
  read(document: unknown): { hits: Hit[]; failedEngines: string[] } | null;
  /** What a status means here, when it is the service's settings that need mending. */
  misconfigured(status: number, body: string): string | null;
}

const BRAVE_URL = "https://api.search.brave.com";
const BRAVE_RESULTS = 20;
/** Cut this far out, and not where it is shown, so that a secret is still whole when it is masked. */
const MAX_FIELD_CHARS = 20_000;

const Text = z
  .string()
  .transform((text) => text.slice(0, MAX_FIELD_CHARS))
  .catch("");
const SearxngReply = z.object({
  results: z.array(z.object({ url: Text, title: Text, content: Text })),
  unresponsive_engines: z.array(z.array(Text)).catch([]),
});
const BraveReply = z.object({
  type: z.literal("search"),
  /** Missing when nothing was found. */
  web: z.object({ results: z.array(z.object({ url: Text, title: Text, description: Text })) }).nullish(),
});

/** The setting names either the service or its search endpoint. */
function endpoint(address: string, path: string, query: Record<string, string>): URL {
  const url = new URL(address);
  const base = url.pathname.replace(/\/+$/, "");
  url.pathname = base.endsWith("/search") ? base : base + path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
}

/** Brave escapes its text as HTML. Any tag but its own for emphasis is the page's text, as in `Vec<T>`. */
function fromBraveMarkup(text: string): string {
  return convert(text.replace(/<\/?strong>/g, "").replaceAll("<", "&lt;"), { wordwrap: false });
}

const searxng: Provider = {
  name: "SearXNG",
  request(query, { url, key }) {
    // Bare, such a word picks an engine, a language or a timeout, or asks for a redirect.
    const q = query.replace(/(?<!\S)[!:<]\S*/g, '"$&"');
    const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
    return { url: endpoint(url ?? "", "/search", { q, format: "json" }), headers };
  },
  read(document) {
    const { data } = SearxngReply.safeParse(document);
    if (!data) return null;
    return {
      hits: data.results.map(({ url, title, content }) => ({ url, title, snippet: content })),
      failedEngines: data.unresponsive_engines.map((failure) => failure.join(": ")),
    };
  },
  misconfigured(status) {
    if (status === 401)
      return "It wants other credentials: check NIGHTJAR_SEARCH_URL and NIGHTJAR_SEARCH_KEY.";
    return status === 403
      ? "Its JSON API is likely off: add json to search.formats in its settings.yml."
      : null;
  },
};

const brave: Provider = {
  name: "Brave Search",
  request(q, { url, key }) {
    const query = { q, count: String(BRAVE_RESULTS), result_filter: "web", text_decorations: "false" };
    return {
      url: endpoint(url ?? BRAVE_URL, "/res/v1/web/search", query),
      headers: { "x-subscription-token": key ?? "" },
    };
  },
  read(document) {
    const { data } = BraveReply.safeParse(document);
    if (!data) return null;
    const hits = (data.web?.results ?? []).slice(0, BRAVE_RESULTS).map(({ url, title, description }) => ({
      url,
      title: fromBraveMarkup(title),
      snippet: fromBraveMarkup(description),
    }));
    return { hits, failedEngines: [] };
  },
  misconfigured(status, body) {
    if (status === 402) return "The key's plan has run out.";
    // A wrong key also comes back as 422, like a query that is not valid.
    const isKey = status === 401 || status === 403 || body.includes("SUBSCRIPTION_TOKEN_INVALID");
    return isKey ? "It refused the key in NIGHTJAR_SEARCH_KEY." : null;
  },
};

export const PROVIDERS: Record<SearchSettings["provider"], Provider> = { searxng, brave };
