const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;

/** Fills in `${NAME}` and `${NAME:-fallback}`. One that is not set stays as written. */
export class Expander {
  readonly #variables: Map<string, string>;
  readonly #unset = new Set<string>();

  constructor(variables: Record<string, string>) {
    this.#variables = new Map(Object.entries(variables));
  }

  get warnings(): string[] {
    return [...this.#unset].map((name) => `The variable ${name} is not set.`);
  }

  text(text: string): string {
    // Past the last brace, each fallback that is left open would scan to the end.
    const end = text.lastIndexOf("}") + 1;
    const filled = text
      .slice(0, end)
      .replace(VARIABLE, (whole, name: string, fallback: string | undefined) => {
        const value = this.#variables.get(name) || (fallback ?? this.#variables.get(name));
        if (value === undefined) this.#unset.add(name);
        return value ?? whole;
      });
    return filled + text.slice(end);
  }

  values(texts: Record<string, string>): Record<string, string> {
    return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, this.text(text)]));
  }
}
