import type { IncomingMessage } from "node:http";

export type Header = [name: string, value: string];

/** These are about one connection. Transfer-Encoding is too, but says how Node is to frame the body. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|expect|te|trailer|upgrade|http2-settings)$/i;

/** In their order and spelling. */
export function headersOf({ rawHeaders }: IncomingMessage): Header[] {
  const all = rawHeaders.flatMap((name, at): Header[] => (at % 2 ? [] : [[name, rawHeaders[at + 1] ?? ""]]));
  return without(all, (name) => HOP_HEADERS.test(name));
}

/** Many servers read an underscore in a name as a hyphen. */
export function plainName(name: string): string {
  return name.toLowerCase().replaceAll("_", "-");
}

export function without(headers: Header[], isUnwanted: (plainName: string) => boolean): Header[] {
  return headers.filter(([name]) => !isUnwanted(plainName(name)));
}
