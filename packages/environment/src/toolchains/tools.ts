/** All that mise is ever asked to install. Its other tools run plugins or code that a repo could choose. */
export const TOOLS = {
  node: { name: "Node", probe: "node --version", lineParts: 1, newest: "lts" },
  python: { name: "Python", probe: "python3 --version", lineParts: 2, newest: "latest" },
  go: { name: "Go", probe: "GOTOOLCHAIN=local go version", lineParts: 2, newest: "latest" },
  rust: { name: "Rust", probe: "RUSTUP_AUTO_INSTALL=0 rustc --version", lineParts: 2, newest: "stable" },
  java: { name: "Java", probe: "javac -version", lineParts: 1, newest: "temurin" },
  bun: { name: "Bun", probe: "bun --version", lineParts: 2, newest: "latest" },
  deno: { name: "Deno", probe: "deno --version", lineParts: 2, newest: "latest" },
} as const satisfies Record<string, ToolFacts>;

export type Tool = keyof typeof TOOLS;

interface ToolFacts {
  name: string;
  /** Prints the version, and downloads nothing. */
  probe: string;
  /** How many numbers name a line of releases: one for Node 22, two for Python 3.12. */
  lineParts: 1 | 2;
  /** What mise installs when any version will do. */
  newest: string;
}

export function isTool(name: string): name is Tool {
  return Object.hasOwn(TOOLS, name);
}
