import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { getEncoding } from "encoding-sniffer/sniffer";
import { CONFIG_LIMITS, inMib } from "./limits.ts";

/** The files of one commit, or of one plugin. */
export interface FileSource {
  kinds: ReadonlyMap<string, "file" | "executable" | "link" | "submodule">;
  /** A link gives its target's path. A file past either limit is left out. */
  read(paths: string[], limits: { fileBytes: number; totalBytes: number }): Promise<Map<string, Uint8Array>>;
}

export interface Unread {
  why: string;
  isMissing?: boolean;
  isPastLimit?: boolean;
}

export interface TextFile {
  /** With its links resolved. */
  realPath: string;
  text: string;
  notes: string[];
}

export interface Listing {
  files: string[];
  unread: (Unread & { path: string })[];
}

const DENIED: Unread = { why: "A Read deny rule hides it." };
const BROKEN: Unread = { why: "Its link is broken." };
const TOO_MUCH: Unread = {
  why: `It is over ${inMib(CONFIG_LIMITS.fileBytes)}, or past the ${inMib(CONFIG_LIMITS.totalBytes)} that are read in all.`,
};

export function isOutside(path: string): boolean {
  return /^(\/|~\/|\.\.(\/|$))/.test(path);
}

/** "" is the top. */
export function joinPath(...parts: string[]): string {
  return posix.join(...parts).replace(/^\.\/?$|(?<=.)\/$/, "");
}

function decode(realPath: string, bytes: Uint8Array): TextFile | Unread {
  const encoding = getEncoding(bytes, { userEncoding: "UTF-8" });
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) return { why: "It is not a text file." };
  if (text.startsWith("version https://git-lfs")) return { why: "It is stored in Git LFS." };
  const isGarbled = encoding === "UTF-8" && !isUtf8(bytes);
  return {
    realPath,
    text,
    notes: isGarbled ? ["It is not saved as UTF-8, so some characters are lost."] : [],
  };
}

/** A source as a checkout would show it, links and all, less what may not be read. */
export class Tree {
  readonly #source: FileSource;
  readonly #mayRead: (path: string) => boolean;
  readonly #bytes = new Map<string, Promise<Uint8Array | undefined>>();
  #batch: { paths: string[]; read: Promise<Map<string, Uint8Array>> } | null = null;
  #bytesLeft: number = CONFIG_LIMITS.totalBytes;
  /** Copies and links share their bytes, but each use makes a text of its own. */
  #textBytesLeft: number = CONFIG_LIMITS.totalBytes;
  #children: Map<string, string[]> | null = null;

  constructor(source: FileSource, mayRead: (path: string) => boolean = () => true) {
    this.#source = source;
    this.#mayRead = mayRead;
  }

  /** Of files and links, without following any. */
  paths(pattern: RegExp): string[] {
    return [...this.#source.kinds.keys().filter((path) => pattern.test(path))];
  }

  async resolve(path: string): Promise<string | Unread> {
    const { linkHops, pathChars } = CONFIG_LIMITS;
    let rest = joinPath(path);
    // How many of the last parts were asked for. Those before them are what links have said.
    let askedParts = Number.POSITIVE_INFINITY;
    for (let hops = 0; hops <= linkHops; hops++) {
      if (isOutside(rest)) return { why: "It leads outside the repo." };
      const parts = rest.split("/");
      const at = parts.findIndex((_, index) => !this.#folders().has(parts.slice(0, index + 1).join("/")));
      const entry = parts.slice(0, at + 1).join("/");
      const kind = this.#source.kinds.get(entry);
      if (kind === "submodule") return { why: "It is in a submodule, from which nothing is read." };
      if (kind !== "link") {
        if (at < 0 || this.#source.kinds.has(rest)) return rest;
        return parts.length - at <= askedParts ? { why: "There is no such file.", isMissing: true } : BROKEN;
      }
      const bytes = await this.#read(entry);
      if (!bytes) return TOO_MUCH;
      if (bytes.length > pathChars) return BROKEN;
      const target = new TextDecoder().decode(bytes);
      const below = parts.slice(at + 1);
      askedParts = Math.min(askedParts, below.length);
      rest = target.startsWith("/") ? target : joinPath(posix.dirname(entry), target, ...below);
    }
    return { why: "Its links go round in a circle." };
  }

  /** Either a link or its target being denied is enough. */
  async text(path: string): Promise<TextFile | Unread> {
    const realPath = await this.resolve(path);
    if (typeof realPath !== "string") return realPath;
    if (!this.#mayRead(joinPath(path)) || !this.#mayRead(realPath)) return DENIED;
    if (!this.#source.kinds.has(realPath)) return { why: "It is a folder." };
    const bytes = await this.#read(realPath);
    if (!bytes || bytes.length > this.#textBytesLeft) return TOO_MUCH;
    this.#textBytesLeft -= bytes.length;
    return decode(realPath, bytes);
  }

  /** Every file at or below a path, named as it is reached through links. */
  async list(start: string): Promise<Listing> {
    const listing: Listing = { files: [], unread: [] };
    let level = [{ path: joinPath(start), above: [] as string[] }];
    for (let seen = 0; level.length > 0; ) {
      const resolved = await Promise.all(level.map(({ path }) => this.resolve(path)));
      const next: typeof level = [];
      for (const [index, { path, above }] of level.entries()) {
        const real = resolved[index] ?? path;
        if (typeof real !== "string") {
          if (!real.isMissing) listing.unread.push({ path, ...real });
        } else if (this.#source.kinds.has(real)) listing.files.push(path);
        else if (above.includes(real)) listing.unread.push({ path, why: "It links to a folder above it." });
        else {
          const names = this.#folders().get(real) ?? [];
          seen += names.length;
          if (seen > CONFIG_LIMITS.listedFiles) {
            const why = `It is past the ${CONFIG_LIMITS.listedFiles} files that are looked through.`;
            listing.unread.push({ path, why, isPastLimit: true });
          } else next.push(...names.map((name) => ({ path: joinPath(path, name), above: [...above, real] })));
        }
      }
      level = next;
    }
    listing.files.sort();
    return listing;
  }

  #folders(): Map<string, string[]> {
    if (this.#children) return this.#children;
    const children = new Map<string, string[]>([["", []]]);
    const add = (path: string): void => {
      const cut = path.lastIndexOf("/");
      const folder = path.slice(0, Math.max(cut, 0));
      if (!children.has(folder)) {
        children.set(folder, []);
        add(folder);
      }
      children.get(folder)?.push(path.slice(cut + 1));
    };
    for (const path of this.#source.kinds.keys()) add(path);
    this.#children = children;
    return children;
  }

  /** What is asked for together is read together: each read costs a process or a query. */
  #read(path: string): Promise<Uint8Array | undefined> {
    const known = this.#bytes.get(path);
    if (known) return known;
    this.#batch ??= { paths: [], read: new Promise(setImmediate).then(() => this.#readBatch()) };
    this.#batch.paths.push(path);
    const bytes = this.#batch.read.then((files) => files.get(path));
    this.#bytes.set(path, bytes);
    return bytes;
  }

  async #readBatch(): Promise<Map<string, Uint8Array>> {
    const paths = this.#batch?.paths ?? [];
    this.#batch = null;
    const { fileBytes } = CONFIG_LIMITS;
    const files = await this.#source.read(paths, { fileBytes, totalBytes: this.#bytesLeft });
    for (const bytes of files.values()) this.#bytesLeft -= bytes.length;
    return files;
  }
}
