/** Reads a submitted form. A field that is blank or absent gives undefined. */
export class FormValues {
  readonly #data: FormData;

  constructor(data: FormData) {
    this.#data = data;
  }

  /** As typed, blank or not. */
  raw(name: string): string {
    return String(this.#data.get(name) ?? "").replaceAll("\r\n", "\n");
  }

  text(name: string): string | undefined {
    return this.raw(name).trim() || undefined;
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text);
  }

  lines(name: string): string[] {
    return this.raw(name)
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  }

  /** Of the boxes that share a name, the values of those that are ticked. */
  all(name: string): string[] {
    return this.#data.getAll(name).map(String);
  }

  checked(name: string): boolean {
    return this.#data.has(name);
  }
}
