// Makes an image into a sandbox. It runs as root on the guest's runtime, from a folder that holds all that it adds.
// A repo may have chosen the image, so this runs none of the image's programs.
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");

const OWN = "/opt/nightjar";
const AGENT_ID = 10001;
const SUDO_GROUP = 10002;
const UTILITIES = "cat chmod cp cut du env head ls mkdir mkfifo mv readlink rm sh sort tail".split(" ");
const NEEDS = {
  bash: ["bash"],
  git: ["git"],
  "the GNU core utilities": UTILITIES,
  "GNU findutils": ["find", "xargs"],
  "GNU grep": ["grep"],
  "GNU sed": ["sed"],
};
/** Version managers that look in the home folder unless told, which is another in a sandbox. */
const HOMES = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  NVM_DIR: ".nvm",
  ASDF_DATA_DIR: ".asdf",
  VOLTA_HOME: ".volta",
};
/** Where packages are downloaded to, by the variable that official images set and the folders below it. */
const CACHES = { GOPATH: ["bin", "pkg"], CARGO_HOME: ["git", "registry"], GEM_HOME: ["."] };

const { variables, user } = JSON.parse(fs.readFileSync(join(__dirname, "image.json"), "utf8"));
const searchPath = variables.PATH.split(":").filter((folder) => folder.startsWith("/"));

function placesOf(program) {
  return searchPath.map((folder) => join(folder, program)).filter((path) => fs.existsSync(path));
}

function realPathOf(program) {
  const [path] = placesOf(program);
  return path && fs.realpathSync(path);
}

function checkImage() {
  const shell = realPathOf("bash") ?? realPathOf("sh");
  if (shell && fs.readFileSync(shell).subarray(0, 4096).includes("/ld-musl-")) {
    throw new Error("The image is built on musl, as Alpine is, and not on glibc.");
  }
  const isMissing = (program) => /^(|busybox|toybox)$/.test(basename(realPathOf(program) ?? ""));
  const lacking = Object.entries(NEEDS).flatMap(([name, programs]) => {
    const missing = programs.filter(isMissing);
    return missing.length === 0 ? [] : programs.length === 1 ? name : `${name} (${missing.join(", ")})`;
  });
  if (lacking.length > 0) throw new Error(`The image lacks ${new Intl.ListFormat("en-GB").format(lacking)}.`);
}

/** Clears the way for something new at `path`, so that no link there is written through. */
function vacate(path) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.rmSync(path, { recursive: true, force: true });
  return path;
}

function install(from, name, mode, group = 0) {
  const path = vacate(join(OWN, name));
  fs.copyFileSync(from, path);
  fs.chownSync(path, 0, group);
  fs.chmodSync(path, mode);
}

function addPrograms() {
  // The guest and the init hold the link. Their programs are unreadable, so commands cannot trace them or take
  // their descriptors. gVisor runs only what can be read, so it gets the same programs under readable/.
  const loader = join(__dirname, "runtime/loader");
  for (const [name, program] of Object.entries({ guest: loader, init: realPathOf("bash") })) {
    install(program, `bin/${name}`, 0o711);
    install(program, `readable/${name}`, 0o755);
  }
  // Only a container that is given sudo has the group, or honours the bit.
  install(loader, "bin/root", 0o4750, SUDO_GROUP);
  for (const name of ["guest.cjs", "start.cjs", "sudo", "sudo.cjs", "apt.conf"]) {
    install(join(__dirname, name), name, name === "sudo" ? 0o755 : 0o644);
  }
  fs.renameSync(join(__dirname, "runtime"), vacate(`${OWN}/runtime`));
  for (const path of [...placesOf("sudo"), "/usr/local/bin/sudo"])
    fs.symlinkSync(`${OWN}/sudo`, vacate(path));
  if (!realPathOf("rg")) fs.symlinkSync(`${OWN}/runtime/rg`, vacate("/usr/local/bin/rg"));
}

function linesOf(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
}

function addAgent() {
  const accounts = {
    "/etc/passwd": `agent:x:${AGENT_ID}:${AGENT_ID}:Nightjar:/home/agent:/bin/bash`,
    "/etc/group": `agent:x:${AGENT_ID}:`,
  };
  for (const [file, line] of Object.entries(accounts)) {
    const others = linesOf(file).filter((other) => !other.startsWith("agent:"));
    fs.writeFileSync(vacate(file), `${[...others, line].join("\n")}\n`);
  }
  // A new volume takes its owner and its first content from the folder that it is mounted on.
  for (const folder of [vacate("/workspace"), "/home/agent", vacate("/var/nightjar")]) {
    fs.mkdirSync(folder, { recursive: true });
    giveToAgent(folder);
  }
  // Files in /var/tmp would escape the task's disk limit. gVisor would hold an empty /tmp in memory.
  fs.symlinkSync("/tmp", vacate("/var/tmp"));
  if (!fs.lstatSync("/tmp", { throwIfNoEntry: false })?.isDirectory()) fs.mkdirSync(vacate("/tmp"));
  fs.chmodSync("/tmp", 0o1777);
  fs.writeFileSync(vacate("/tmp/.on-disk"), "");
}

function giveToAgent(path) {
  fs.lchownSync(path, AGENT_ID, AGENT_ID);
  if (fs.lstatSync(path).isDirectory())
    for (const name of fs.readdirSync(path)) giveToAgent(join(path, name));
}

function isFolder(path) {
  return fs.existsSync(path) && fs.statSync(path).isDirectory();
}

function linkedPrograms() {
  return searchPath.filter(isFolder).flatMap((folder) =>
    fs
      .readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name)),
  );
}

/**
 * Lets the agent through the homes that toolchains are installed in, and returns the variables that find them.
 * That shows all that anyone may read there, such as an .npmrc, so a home without a toolchain stays shut.
 */
function openToolchains() {
  const accounts = linesOf("/etc/passwd").map((line) => line.split(":"));
  const home = accounts.find(([name, , id]) => [name, id].includes(user))?.[5] ?? "/root";
  const found = Object.entries(HOMES)
    .map(([name, folder]) => [name, join(home, folder)])
    .filter(([, folder]) => fs.existsSync(folder));
  const named = Object.values(variables).flatMap((value) => value.split(":"));
  const folders = [...named, ...found.map(([, folder]) => folder)].filter(isFolder);
  for (const path of [...folders, ...linkedPrograms().filter((link) => fs.existsSync(link))]) {
    const real = fs.realpathSync(path);
    // A variable such as HOME names the home itself.
    if (real === home || (!/^\/(root|home\/[^/]+|opt|usr)\/./.test(real) && !real.startsWith(`${home}/`)))
      continue;
    for (let folder = real; folder !== "/"; folder = dirname(folder)) {
      const stats = fs.statSync(folder);
      if (stats.isDirectory() && !(stats.mode & 0o001)) fs.chmodSync(folder, stats.mode | 0o001);
    }
  }
  return Object.fromEntries(found);
}

/** Only the task's disk outlives a sandbox. A cache that the image has filled stays where it is. */
function moveCachesHome() {
  for (const [name, folders] of Object.entries(CACHES)) {
    const [parent] = variables[name]?.split(":") ?? [];
    if (!/^\/(?!home\/agent\b|workspace\b)./.test(parent ?? "")) continue;
    for (const folder of folders) {
      const path = join(parent, folder);
      const stats = fs.lstatSync(path, { throwIfNoEntry: false });
      if (stats && (!stats.isDirectory() || fs.readdirSync(path).length > 0)) continue;
      const moved = join("/home/agent/.cache", name, folder);
      fs.mkdirSync(moved, { recursive: true });
      fs.symlinkSync(moved, vacate(path));
    }
  }
}

try {
  process.umask(0o022);
  checkImage();
  const found = openToolchains();
  moveCachesHome();
  addPrograms();
  addAgent();
  fs.rmSync(__dirname, { recursive: true });
  console.log(JSON.stringify({ variables: found }));
} catch (error) {
  console.log(JSON.stringify({ failure: error.message }));
}
