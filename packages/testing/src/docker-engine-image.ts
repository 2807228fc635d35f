import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cp, mkdir, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);

export const BASE_PACKAGES = ["ca-certificates", "curl", "git", "procps", "ripgrep"];

/** Runs under a lock, so a second test process waits for the first and then finds the archive. */
const MAKE_ARCHIVE = `
  set -e
  archive=$1 packages=$2 root=$1.root
  test ! -e "$archive" || exit 0
  rm -rf --one-file-system "$root"
  unshare --mount debootstrap --variant=minbase --include="$packages" bookworm "$root" >"$archive.log" 2>&1 ||
    { tail -n 5 "$archive.log" >&2; exit 1; }
  cd "$root"
  rm -rf var/cache/apt/* var/lib/apt/lists/* usr/share/doc/* usr/share/locale/* usr/share/man/*
  tar -cf "$archive.part" .
  mv "$archive.part" "$archive"
  cd / && rm -rf --one-file-system "$root" "$archive.log"
`;

/** A small Debian as a tar archive, made once for each user: tests cannot count on pulling an image. */
export async function cachedDebianArchive(): Promise<string> {
  const folder = join(homedir(), ".cache", "nightjar");
  const version = createHash("sha256").update(`${MAKE_ARCHIVE}${BASE_PACKAGES}`).digest("hex").slice(0, 12);
  const archive = join(folder, `debian-${process.arch}-${version}.tar`);
  await mkdir(folder, { recursive: true });
  await run("flock", [`${archive}.lock`, "sh", "-c", MAKE_ARCHIVE, "sh", archive, BASE_PACKAGES.join(",")]);
  return archive;
}

/** Lays out this process's Node under `root`/usr/local, with npm and the libraries that it brings itself. */
export async function copyNodeInto(root: string): Promise<void> {
  const from = dirname(dirname(process.execPath));
  const to = join(root, "usr/local");
  await cp(process.execPath, join(to, "bin/node"));
  const { stdout } = await run("ldd", [process.execPath]);
  for (const [, library = ""] of stdout.matchAll(/=> (\/.+) \(0x/g)) {
    if (/^\/(usr\/)?lib/.test(library)) continue;
    await cp(library, join(to, "lib", basename(library)), { dereference: true });
  }
  await cp(join(from, "lib/node_modules/npm"), join(to, "lib/node_modules/npm"), {
    recursive: true,
    verbatimSymlinks: true,
  });
  await symlink("../lib/node_modules/npm/bin/npm-cli.js", join(to, "bin/npm"));
  await run("chmod", ["-R", "a+rX", root]);
}
