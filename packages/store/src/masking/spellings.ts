const MIN_CHARS = 8;
const TOKEN = /[\w+/=-]{20,}/g;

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

/** Wider than `spellingsOf`: a diff or a numbered listing breaks lines apart, and a host's name is in lower case. */
export function maskedSpellingsOf(value: string): string[] {
  const lines = value.split("\n").map((line) => line.trim());
  const telling = lines.filter((line) => line.length >= MIN_CHARS && !/^-----(BEGIN|END) /.test(line));
  return [...new Set([...spellingsOf(value), value.trim().toLowerCase(), ...telling])];
}
