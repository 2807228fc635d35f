import { hash, randomBytes } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

const VERSION = "1.0.0";
/** In turn: most packages are small, and a few hold most of the bytes. */
const SHAPES = [
  ...Array.from({ length: 15 }, () => ({ files: 4, lines: 40 })),
  ...Array.from({ length: 4 }, () => ({ files: 30, lines: 120 })),
  { files: 150, lines: 300 },
];

export interface Package {
  name: string;
  path: string;
  tarball: Buffer;
}

/** Packs to about a quarter of its size, as source code does. */
function source(lines: number): string {
  const line = (): string =>
    `exports.value_${randomBytes(6).toString("hex")} = (input) => String(input).trim();\n`;
  return Array.from({ length: lines }, line).join("");
}

export async function generatePackages(count: number, scratch: string): Promise<Package[]> {
  const packages: Package[] = [];
  const folder = join(scratch, "package");
  for (let number = 0; number < count; number++) {
    const name = `generated-${number}`;
    const { files = 0, lines = 0 } = SHAPES[number % SHAPES.length] ?? {};
    await mkdir(folder);
    await writeFile(join(folder, "package.json"), JSON.stringify({ name, version: VERSION }));
    for (let file = 0; file < files; file++) await writeFile(join(folder, `part-${file}.js`), source(lines));
    await execa("tar", ["-czf", "package.tgz", "package"], { cwd: scratch });
    const tarball = await readFile(join(scratch, "package.tgz"));
    packages.push({ name, path: `/${name}/-/${name}-${VERSION}.tgz`, tarball });
    await rm(folder, { recursive: true });
  }
  return packages;
}

/** A project that depends on them all. */
export function projectFiles(packages: Package[], registry: string): Record<string, string> {
  const root = {
    name: "project",
    dependencies: Object.fromEntries(packages.map(({ name }) => [name, VERSION])),
  };
  const locked = packages.map(({ name, path, tarball }) => [
    `node_modules/${name}`,
    { version: VERSION, resolved: registry + path, integrity: `sha512-${hash("sha512", tarball, "base64")}` },
  ]);
  const lockfile = {
    name: root.name,
    lockfileVersion: 3,
    packages: { "": root, ...Object.fromEntries(locked) },
  };
  return { "package.json": JSON.stringify(root), "package-lock.json": JSON.stringify(lockfile) };
}
