import { setTimeout as sleep } from "node:timers/promises";

/** @import { Page, Repo } from "@nightjar/protocol" */

const REPLY_TIMEOUT_MS = 30_000;
const RETRY_DELAY_MS = 2000;

/** The service said no, so asking again is of no use. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {Response} response
 * @returns {Promise<Error>}
 */
async function errorIn(response) {
  const { status, headers, url } = response;
  const elsewhere = status < 400 && URL.parse(headers.get("location") ?? "", url)?.origin;
  if (elsewhere && elsewhere !== new URL(url).origin)
    return new Refusal(
      status,
      `The server redirects to ${elsewhere}. If that is Nightjar, use it as the URL.`,
    );
  const problem = /** @type {{ detail?: string } | null} */ (await response.json().catch(() => null));
  const message = problem?.detail ?? `The server answered with status ${status}.`;
  if (status === 401) return new Refusal(status, "The token is wrong, expired or revoked.");
  return status >= 500 || status === 429 ? new Error(message) : new Refusal(status, message);
}

/**
 * One spelling for a repo's HTTP and SSH addresses.
 * @param {string} address
 * @returns {string}
 */
function repoKey(address) {
  const url = URL.parse(address.replace(/^(?:[^/@]*@)?([^/:]+):(?!\/\/)\/?/, "ssh://$1/"));
  return (url ? url.hostname + url.pathname : address).replace(/(\.git)?\/*$/, "").toLowerCase();
}

/** The little of the API that a job needs. The SDK would have to be installed first. */
export class Service {
  #url;
  #token;
  #signal;
  #log;

  /**
   * @param {{ url: string, token: string }} server
   * @param {AbortSignal} signal
   * @param {(text: string) => void} log
   */
  constructor({ url, token }, signal, log) {
    this.#url = url;
    this.#token = token;
    this.#signal = signal;
    this.#log = log;
  }

  /**
   * Tries again until the signal aborts, so the request must be safe to repeat.
   * @template Reply
   * @param {"GET" | "POST"} method
   * @param {string} path
   * @param {{ body?: object, key?: string, grace?: AbortSignal }} [options] With `grace`, only that signal breaks off an attempt.
   * @returns {Promise<Reply>}
   */
  async call(method, path, { body, key, grace = this.#signal } = {}) {
    for (let attempt = 1; ; attempt++) {
      this.#signal.throwIfAborted();
      try {
        const response = await fetch(`${this.#url}/api/v1${path}`, {
          method,
          headers: {
            authorization: `Bearer ${this.#token}`,
            ...(body && { "content-type": "application/json" }),
            ...(key && { "idempotency-key": key }),
          },
          body: JSON.stringify(body),
          redirect: "manual",
          signal: AbortSignal.any([grace, AbortSignal.timeout(REPLY_TIMEOUT_MS)]),
        });
        if (!response.ok) throw await errorIn(response);
        return /** @type {Reply} */ (await response.json());
      } catch (error) {
        if (error instanceof Refusal || this.#signal.aborted) throw error;
        if (error instanceof SyntaxError) throw new Error(`What answers at ${this.#url} is not Nightjar.`);
        const { message, cause } = /** @type {Error} */ (error);
        const why = (cause instanceof Error && cause.message) || message;
        if (attempt === 1) this.#log(`No answer from ${this.#url} (${why}). Trying again.`);
      }
      await sleep(RETRY_DELAY_MS, undefined, { signal: this.#signal });
    }
  }

  /**
   * @param {string} named An id, a name or an address.
   * @returns {Promise<Repo>}
   */
  async findRepo(named) {
    /** @type {Repo[]} */
    const repos = [];
    for (let query = ""; ; ) {
      /** @type {Page<Repo>} */
      const { items, next } = await this.call("GET", `/repos${query}`);
      repos.push(...items);
      if (next === null) break;
      query = `?after=${encodeURIComponent(next)}`;
    }
    const key = repoKey(named);
    const [repo, ...others] = repos.filter(
      ({ id, name, url }) => id === named || name.toLowerCase() === key || repoKey(url) === key,
    );
    if (!repo) throw new Error(`The token reaches no repo that is called "${named}" or has that address.`);
    if (others.length === 0) return repo;
    const ids = [repo, ...others].map(({ id }) => id).join(", ");
    throw new Error(`Several repos match "${named}". Name one by its id: ${ids}.`);
  }
}
