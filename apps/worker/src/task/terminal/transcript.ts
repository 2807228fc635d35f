import { clipMiddle } from "@nightjar/agent";
import { TERMINAL_LIMITS } from "@nightjar/protocol";

/** Node's own pattern takes all between any code and a later bell for one code, and would drop typed words. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is for
const ESCAPE_CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P][^\x07\x1b]*|[ -/]*[0-~])/g;

const MAX_OPEN_LINE_UNITS = 4096;

function asPlainText(shown: string): string {
  const kept: string[] = [];
  for (const character of shown.replace(ESCAPE_CODE, "").replace(/\r*\n\r*|\r+/g, "\n")) {
    if (character === "\b" && kept.at(-1) !== "\n") kept.pop();
    else if (!/[^\P{Cc}\n\t]/u.test(character)) kept.push(character);
  }
  return kept.join("").toWellFormed();
}

/** What a terminal showed, for the log. Keys are not recorded, so a password that is not echoed stays out. */
export class Transcript {
  readonly #mask: (text: string) => string;
  #shown = "";
  #loggedUnits = 0;

  constructor(mask: (text: string) => string) {
    this.#mask = mask;
  }

  add(text: string): void {
    this.#shown += text;
  }

  /** What has come since the last part. An open line waits for the next, so that no secret is cut in two. */
  takePart({ isLast }: { isLast: boolean }): string {
    const lineStart = this.#shown.lastIndexOf("\n") + 1;
    const waits = !isLast && this.#shown.length - lineStart <= MAX_OPEN_LINE_UNITS;
    const shown = waits ? this.#shown.slice(0, lineStart) : this.#shown;
    const { transcriptUnits, transcriptPartUnits, transcriptStubUnits } = TERMINAL_LIMITS;
    const room = this.#loggedUnits < transcriptUnits ? transcriptPartUnits : transcriptStubUnits;
    // Masked again before it is cut, since escape codes may have stood inside a value.
    const part = clipMiddle(this.#mask(asPlainText(shown)), room);
    this.#shown = this.#shown.slice(shown.length);
    this.#loggedUnits += part.length;
    return part;
  }
}
