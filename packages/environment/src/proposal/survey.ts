import { REPORTS_VARIABLE, type Variables } from "@nightjar/protocol";
import type { RepoFiles } from "../contract.ts";
import { folderOf, inFolder, readText, tryData } from "../files.ts";
import { projectFiles } from "../project-folders.ts";

/** Bounds the reading in a very large repo. */
export const MAX_FILES_OF_A_KIND = 100;
const HEAD_CHARS = 1000;

export interface Project {
  tool: string;
  /** The file that shows it. The commands run in its folder. */
  path: string;
  /** Commands that install the tool itself. They run first, and once for all projects. */
  tools?: string[];
  setup: string[];
  checks: string[];
  /** Folders for the front of PATH. */
  programs?: string[];
  variables?: Variables;
  /** For a tool that the default image lacks. */
  image?: string;
}

/** Reads a repo for a proposal. What cannot be read becomes a note. */
export class Survey {
  readonly files: RepoFiles;
  readonly notes = new Set<string>();
  readonly #given: RepoFiles;
  #reports = 0;

  constructor(files: RepoFiles) {
    this.#given = files;
    const reads = new Map<string, Promise<Buffer | null>>();
    this.files = {
      ids: files.ids,
      read: async (path) => {
        if (!reads.has(path)) reads.set(path, files.read(path));
        const bytes = (await reads.get(path)) ?? null;
        if (!bytes) this.notes.add(`${path} was not read: it is too large, or hidden by a rule.`);
        return bytes;
      },
    };
  }

  has(folder: string, name: string): boolean {
    return this.files.ids.has(inFolder(folder, name));
  }

  async text(path: string): Promise<string> {
    return (await readText(this.files, path)) ?? "";
  }

  /** The start of a lockfile. One that is too large to read is not worth a note. */
  async head(path: string): Promise<string> {
    return (await readText(this.#given, path))?.slice(0, HEAD_CHARS) ?? "";
  }

  data(path: string): Promise<unknown> {
    return tryData(this.files, path, (message) => this.noteBroken(message));
  }

  noteBroken(message: string): void {
    this.notes.add(`${message} The proposal may be incomplete.`);
  }

  paths(name: RegExp): string[] {
    return projectFiles(this.files, name).slice(0, MAX_FILES_OF_A_KIND);
  }

  folders(name: RegExp): string[] {
    return [...new Set(this.paths(name).map(folderOf))];
  }

  /** Where a check writes its report, for use inside double quotes. */
  report(): string {
    return `$${REPORTS_VARIABLE}/report-${++this.#reports}.xml`;
  }
}
