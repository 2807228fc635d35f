import { type AgentConfig, type ConfigSources, type FileSource, loadAgentConfig } from "../src/index.ts";

export type Files = Record<string, string | Uint8Array | { link: string }>;

export function sourceOf(files: Files, reads: string[][] = []): FileSource {
  const isLink = (file: Files[string] | undefined): file is { link: string } =>
    Object.hasOwn(Object(file), "link");
  return {
    kinds: new Map(Object.entries(files).map(([path, file]) => [path, isLink(file) ? "link" : "file"])),
    async read(paths, { fileBytes }) {
      reads.push(paths);
      const all = paths.map((path) => {
        const file = files[path] ?? "";
        return [path, Buffer.from(isLink(file) ? file.link : file)] as const;
      });
      return new Map(all.filter(([, bytes]) => bytes.length <= fileBytes));
    },
  };
}

export function load(files: Files, sources: Partial<ConfigSources> = {}): Promise<AgentConfig> {
  return loadAgentConfig({
    files: sourceOf(files),
    mayRead: () => true,
    trusted: true,
    plugins: [],
    ...sources,
  });
}

export function skipped({ items }: AgentConfig): Record<string, string | undefined> {
  return Object.fromEntries(
    items.flatMap(({ status, name, notes }) => (status === "skipped" ? [[name, notes[0]]] : [])),
  );
}

export function md(front: string, body = "Body."): string {
  return `---\n${front}\n---\n${body}\n`;
}
