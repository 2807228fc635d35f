const MAX_NESTING = 24;
const MAX_TOKENS = 20_000;

/** Thrown past a limit, since nothing sound can be said of the rest. */
export class TooComplexError extends Error {}

/** What one command line may cost to read, shared by all the scripts nested in it. */
export class Reading {
  /** Why bash might see commands here that were not seen. */
  doubt: string | null = null;
  #depth = 0;
  #tokens = 0;

  addDoubt(reason: string): void {
    this.doubt ??= reason;
  }

  countToken(): void {
    if (++this.#tokens > MAX_TOKENS) throw new TooComplexError(`it has more than ${MAX_TOKENS} words`);
  }

  nest<Result>(read: () => Result): Result {
    if (++this.#depth > MAX_NESTING) throw new TooComplexError(`it nests deeper than ${MAX_NESTING} levels`);
    const result = read();
    this.#depth--;
    return result;
  }
}

export class Cursor {
  readonly source: string;
  readonly reading: Reading;
  position = 0;

  constructor(source: string, reading: Reading) {
    this.source = source;
    this.reading = reading;
  }

  get atEnd(): boolean {
    return this.position >= this.source.length;
  }

  /** `pattern` must be sticky. */
  peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    return pattern.exec(this.source)?.[0];
  }

  take(pattern: RegExp): string | undefined {
    const text = this.peek(pattern);
    this.position += text?.length ?? 0;
    return text;
  }

  takeText(text: string): boolean {
    const found = this.source.startsWith(text, this.position);
    if (found) this.position += text.length;
    return found;
  }

  takeCharacter(): string {
    return this.source[this.position++] ?? "";
  }

  /** Takes what closes a quote or a substitution. */
  close(text: string): void {
    if (!this.takeText(text)) this.reading.addDoubt(`a closing ${text} is missing`);
  }

  since(start: number): string {
    return this.source.slice(start, this.position);
  }
}
