// The sandbox's sudo. It is root already when it starts, and keeps the caller's variables, such as the proxy's.
const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { signals } = require("node:os").constants;
const { parseArgs } = require("node:util");

const AGENT_HOME = "/home/agent";
const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const CANNOT_RUN = 1;
const flag = (short) => ({ type: "boolean", short });
const text = (short) => ({ type: "string", short });
const OPTIONS = {
  user: text("u"),
  group: text("g"),
  chdir: text("D"),
  shell: flag("s"),
  login: flag("i"),
  validate: flag("v"),
  "reset-timestamp": flag("k"),
  "remove-timestamp": flag("K"),
  // These ask for what happens anyway, or are about a password.
  "preserve-env": flag("E"),
  "set-home": flag("H"),
  "non-interactive": flag("n"),
  stdin: flag("S"),
  askpass: flag("A"),
  prompt: text("p"),
};

function fail(message) {
  console.error(`sudo: ${message}`);
  process.exit(CANNOT_RUN);
}

/** Options and NAME=value come in any order, up to the command. */
function parse(args) {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const options = {};
  const assigned = {};
  for (const { kind, name, rawName, value, index } of tokens) {
    if (kind === "option") {
      if (!Object.hasOwn(OPTIONS, name)) fail(`the sandbox's sudo has no option ${rawName}`);
      if (OPTIONS[name].type === "string" && value === undefined) fail(`${rawName} needs a value`);
      options[name] = value ?? true;
    } else if (kind === "positional") {
      const assignment = /^(\w+)=(.*)$/s.exec(value);
      if (!assignment) return { options, assigned, command: args.slice(index) };
      assigned[assignment[1]] = assignment[2];
    }
  }
  return { options, assigned, command: [] };
}

/** The fields of the line in `file` with this name, or with this id after a #. */
function lookUp(file, wanted, kind) {
  const rows = readFileSync(file, "utf8").split("\n");
  const row = rows.map((line) => line.split(":")).find(([name, , id]) => [name, `#${id}`].includes(wanted));
  return row ?? fail(`unknown ${kind} ${wanted}`);
}

const { options, assigned, command } = parse(process.argv.slice(2));
const inShell = options.shell || options.login;
if (command.length === 0 && !inShell) {
  if (options.validate || options["reset-timestamp"] || options["remove-timestamp"]) process.exit(0);
  fail("name a command to run");
}
const [name, , uid, ownGid, , home] = lookUp("/etc/passwd", options.user ?? "root", "user");
const gid = options.group ? lookUp("/etc/group", options.group, "group")[2] : ownGid;
// Otherwise `sudo npm install --global` would leave root's files in the agent's home.
const inherited = Object.entries(process.env).filter(([, value]) => !value.startsWith(AGENT_HOME));
const env = {
  ...Object.fromEntries(inherited),
  HOME: home,
  USER: name,
  LOGNAME: name,
  SUDO_USER: "agent",
  SUDO_UID: `${process.getuid()}`,
  SUDO_GID: `${process.getgid()}`,
  PATH: `${process.env.PATH}:${SYSTEM_PATH}`,
  APT_CONFIG: process.env.APT_CONFIG ?? "/opt/nightjar/apt.conf",
  ...assigned,
};
// As in the real one, a shell expands the command's variables and nothing else.
const script = command.map((word) => word.replace(/[^\w$-]/gu, "\\$&")).join(" ");
const shell = ["bash", ...(options.login ? ["-l"] : []), ...(script ? ["-c", script] : [])];
const [program, ...args] = inShell ? shell : command;
const cwd = options.chdir ?? (options.login ? home : undefined);
const child = spawn(program, args, { uid: Number(uid), gid: Number(gid), env, cwd, stdio: "inherit" });
// The guest may signal this process, and not root's.
for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("error", ({ code }) => fail(`${program}: ${code === "ENOENT" ? "command not found" : code}`));
child.on("exit", (code, signal) => process.exit(code ?? 128 + signals[signal]));
