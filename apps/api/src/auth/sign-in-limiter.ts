import { createHmac } from "node:crypto";
import { normalizeIP } from "@fastify/rate-limit";
import type { Store } from "@nightjar/store";
import type { FastifyReply } from "fastify";
import { ProblemError } from "../problem.ts";

const WINDOW_SECONDS = 300;
const FAILURES_PER_EMAIL = 10;
const FAILURES_PER_ADDRESS = 50;
/** A sign-in takes two, and a whole office may begin its day from one address. */
const SSO_STEPS_PER_ADDRESS = 600;

/** Counts by the caller's address, so that a stranger elsewhere cannot lock an account. */
export class SignInLimiter {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Counted first and given back on success, so that attempts made at once cannot all slip through. */
  async attempt<Result>(
    reply: FastifyReply,
    email: string | null,
    run: () => Promise<Result>,
  ): Promise<Result> {
    const addressKey = await this.#count(reply, "any", FAILURES_PER_ADDRESS);
    const keys = [addressKey];
    try {
      if (email !== null)
        keys.push(await this.#count(reply, `email ${email.toLowerCase()}`, FAILURES_PER_EMAIL));
    } catch (error) {
      // Nothing was tried, and one stale script must not shut out everyone at its address.
      await this.#store.signInCounts.takeBack(addressKey);
      throw error;
    }
    const result = await run();
    for (const key of keys) await this.#store.signInCounts.takeBack(key);
    return result;
  }

  async countSsoStep(reply: FastifyReply): Promise<void> {
    await this.#count(reply, "sso", SSO_STEPS_PER_ADDRESS);
  }

  async #count(reply: FastifyReply, what: string, most: number): Promise<string> {
    const { secrets, signInCounts } = this.#store;
    // Keyed, since people type their password into the email field.
    const key = createHmac("sha256", secrets.deriveKey("sign-in counts"))
      .update(`${normalizeIP(reply.request.ip)} ${what}`)
      .digest("hex");
    const { count, secondsLeft } = await signInCounts.add(key, WINDOW_SECONDS);
    if (count <= most) return key;
    reply.header("retry-after", secondsLeft);
    throw new ProblemError(429, `Too many failed attempts. Try again in ${secondsLeft} seconds.`);
  }
}
