import { chmod, cp, mkdir, realpath, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import which from "which";

const PROGRAMS = `
  basename bash cat chmod chown cmp cp curl cut date dd dirname du echo env false find git grep gzip head id ln ls
  mkdir mkfifo mktemp mv printf readlink rm rmdir sed seq setsid sh sha256sum sleep sort stat tail tar tee test touch
  script stty tr true truncate tty uname wc whoami xargs yes`
  .trim()
  .split(/\s+/);

const FILES = {
  "etc/passwd": "root:x:0:0::/root:/bin/bash\n",
  "etc/group": "root:x:0:\n",
  "etc/shadow": "root:*:::::::\n",
  "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
};

const STATX_WITHOUT_AUTOMOUNT = `
  #define _GNU_SOURCE
  #include <fcntl.h>
  #include <sys/stat.h>
  #include <sys/syscall.h>
  #include <unistd.h>
  int statx(int folder, const char *path, int flags, unsigned mask, struct statx *result) {
    return syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, result);
  }`;

/**
 * Lays out a small Linux under `root` from this machine's own programs, with this process's Node and its npm.
 * Nothing is downloaded, so a new machine pays no more than any other.
 */
export async function layOutImage(root: string): Promise<void> {
  const copy = (from: string, to: string): Promise<void> =>
    cp(from, join(root, to), { dereference: true, recursive: true });
  for (const folder of ["etc", "root", "tmp", "usr/bin"])
    await mkdir(join(root, folder), { recursive: true });
  await symlink("usr/bin", join(root, "bin"));
  for (const [name, content] of Object.entries(FILES)) await writeFile(join(root, name), content);

  const gitHelpers = (await execa("git", ["--exec-path"])).stdout;
  const programs: [from: string, to: string][] = [
    ...PROGRAMS.map((name): [string, string] => [which.sync(name), `/usr/bin/${name}`]),
    [join(gitHelpers, "git-remote-http"), join(gitHelpers, "git-remote-http")],
    [join(gitHelpers, "git-remote-http"), join(gitHelpers, "git-remote-https")],
    [process.execPath, "/usr/local/bin/node"],
  ];
  for (const [from, to] of programs) await copy(from, to);
  for (const library of await librariesOf(programs.map(([from]) => from))) {
    // Some builds of Node bring their own libraries, and load them from ../lib.
    await copy(library, /^\/(usr\/)?lib/.test(library) ? library : `/usr/local/lib/${basename(library)}`);
  }
  await mkdir(join(root, "usr/share/git-core/templates"), { recursive: true });
  await copy(dirname(dirname(await realpath(await which("npm")))), "/usr/local/lib/node_modules/npm");
  await symlink("../lib/node_modules/npm/bin/npm-cli.js", join(root, "usr/local/bin/npm"));

  await execa("chmod", ["-R", "a+rX", root]);
  await chmod(join(root, "etc/shadow"), 0o600);
  await chmod(join(root, "tmp"), 0o1777);
}

/** Debian 12's gVisor refuses a flag that `ls` and `stat` pass, so the image's programs leave it out. */
export async function suitOldGvisor(root: string): Promise<void> {
  const library = "/usr/bin/statx.so";
  const output = join(root, library);
  await execa("cc", ["-shared", "-fPIC", "-x", "c", "-o", output, "-"], { input: STATX_WITHOUT_AUTOMOUNT });
  await writeFile(join(root, "etc/ld.so.preload"), `${library}\n`);
  await execa("chmod", ["a+r", output, join(root, "etc/ld.so.preload")]);
}

export async function librariesOf(programs: string[]): Promise<Set<string>> {
  // It fails for a static program, and still lists the rest.
  const { stdout } = await execa("ldd", programs, { reject: false });
  return new Set([...stdout.matchAll(/(?:=> |^\t)(\/.+) \(0x/gm)].map(([, library = ""]) => library));
}
