import { cpSync, existsSync, globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT } from "../root.js";
import { filesAt, manifestOf, write } from "./files.ts";
import { type Needs, needsOf, pinsFor } from "./lockfile.ts";
import { compiledName, Modules, pathsNamedIn } from "./modules.ts";

/** The folder that stands for the checkout's root in a package. */
export const BUILT = "built";
export const SERVICE_NEEDS: Needs = needsOf("apps/cli");

/** Where npm found one of these, it would leave out of the package what the file lists. */
const IGNORE_FILES = [".npmignore", ".gitignore"];

/** Of the paths that `file` names, the files that lie outside the modules. */
function assetsOf(file: string, modules: Modules): string[] {
  const named = pathsNamedIn(file, readFileSync(join(ROOT, file), "utf8"));
  return named.flatMap((path) => {
    if (path === "." || path.startsWith("..") || !existsSync(join(ROOT, path))) {
      throw new Error(
        `${file} names the path "${path}", which is no part of the checkout that can be packed.`,
      );
    }
    return filesAt(ROOT, path).filter((asset) => !modules.files.includes(asset));
  });
}

/**
 * Lays the service out under `target`, with every file at the path that it has in the checkout, so that what the
 * source finds by `import.meta` is where it looks. Node strips no types under node_modules, so that is done here.
 */
export function layOutService(target: string): void {
  const modules = new Modules(SERVICE_NEEDS.workspaces);
  const sources = modules.files.filter((file) => file.endsWith(".ts"));
  const copied = new Set([
    ...modules.files.filter((file) => !file.endsWith(".ts")),
    ...sources.flatMap((file) => assetsOf(file, modules)),
    ...globSync("scripts/*.{js,sh}", { cwd: ROOT }),
  ]);
  for (const file of sources) write(join(target, compiledName(file)), modules.compile(file));
  for (const file of copied) cpSync(join(ROOT, file), join(target, file));
  for (const folder of [".", ...SERVICE_NEEDS.workspaces]) {
    const { name, version, type } = manifestOf(folder);
    write(join(target, folder, "package.json"), { name, version, type });
  }
}

/** Adds the checkout's own copies of the libraries, which suit only this kind of machine. */
export function addLibraries(target: string): void {
  for (const { folder, isOptional } of SERVICE_NEEDS.libraries) {
    const source = join(ROOT, folder);
    if (isOptional && !existsSync(source)) continue;
    // Those of its own libraries that are needed have their own turn.
    const filter = (path: string): boolean =>
      path !== join(source, "node_modules") && !IGNORE_FILES.includes(basename(path));
    cpSync(source, join(target, folder), { recursive: true, filter });
  }
}

/** The package for a tarball, which holds no libraries: npm installs them. */
export function layOutServicePackage(target: string): void {
  const { name, version, description, type, bin, files } = manifestOf(".");
  layOutService(join(target, BUILT));
  const others = [...(files as string[]).filter((path) => path !== BUILT), ...Object.values(bin as object)];
  for (const file of globSync(["README.md", ...others], { cwd: ROOT })) {
    cpSync(join(ROOT, file), join(target, file), { recursive: true });
  }
  const manifest = { name, version, description, private: true, type, bin };
  write(join(target, "package.json"), { ...manifest, ...pinsFor(SERVICE_NEEDS.libraries) });
}
