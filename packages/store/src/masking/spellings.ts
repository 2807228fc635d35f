const MIN_CHARS = 8;
const TOKEN = /[\w+/=-]{20,}/g;
/** The frame of a line of YAML, JSON, INI or XML. An `=` that ends a line is base64's padding. */
const LABELS = /^(- )?"?[\w.-]+"?\s*(:(\s|$)|=(?!=*$))|<\/?[\w.-]+>/g;
const CONFIDENTIAL = /pass|pwd|secret|token|key|auth|pin/i;

/** Base64 shifts with what comes before, so each of the three forms drops the characters that its neighbours share. */
function inBase64(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString("base64")
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
}

/** The parts of a value that look random, and so mean nothing elsewhere. */
export function tokensIn(value: string): string[] {
  return (value.match(TOKEN) ?? []).filter((run) => /\d/.test(run) && /[a-z]/i.test(run));
}

/** The forms in which ordinary programs write a value. Finding one means that the secret is there. */
export function spellingsOf(given: string): string[] {
  const value = given.trim();
  const forms = [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
    Buffer.from(value).toString("base64"),
    ...inBase64(value),
    ...(value.includes("\n") ? [value.replaceAll("\n", "\r\n"), ...tokensIn(value)] : []),
  ];
  return [...new Set(forms)].filter((form) => form.length >= MIN_CHARS);
}

/** A line such as `apiVersion: v1` stands in many files, none of which could be written if it were masked. */
function isTelling(line: string): boolean {
  if (line.length < MIN_CHARS || /^-----(BEGIN|END) /.test(line)) return false;
  const value = line.replace(LABELS, "").trim();
  return value.length >= MIN_CHARS || (/\w/.test(value) && CONFIDENTIAL.test(line));
}

/** Wider than `spellingsOf`: a diff or a numbered listing breaks lines apart, and a host's name is in lower case. */
export function maskedSpellingsOf(value: string): string[] {
  const lines = value.split("\n").map((line) => line.trim());
  return [...new Set([...spellingsOf(value), value.trim().toLowerCase(), ...lines.filter(isTelling)])];
}
