/** A call to Slack that did not succeed. Its message holds no token. */
export class SlackFailure extends Error {
  /** Slack understood the call and will never take it. Otherwise a later try may work. */
  readonly isFinal: boolean;
  /** The rest that Slack asked for. */
  readonly pauseSeconds: number | undefined;
  /** Slack's own word for it, such as `invalid_auth`. */
  readonly code: string | undefined;

  constructor(message: string, facts: Partial<Pick<SlackFailure, "isFinal" | "pauseSeconds" | "code">> = {}) {
    super(message);
    this.isFinal = facts.isFinal ?? false;
    this.pauseSeconds = facts.pauseSeconds;
    this.code = facts.code;
  }
}
