import type { RepoSettings } from "./settings.ts";

/** A rule also covers its option in any position and spelling, so `--force` takes in `-uf` and `+main`. */
const LOSING_WORK = ["git push --force*", "git push --mirror *", "git reset --hard *"];

const STOPPING_THE_MACHINE = [
  ...["shutdown *", "reboot *", "halt *", "poweroff *", "telinit *"],
  ...["systemctl poweroff *", "systemctl reboot *", "systemctl halt *"],
];

const PUBLISHING = [
  ...["npm", "pnpm", "yarn", "yarn npm", "bun", "deno", "jsr", "lerna", "changeset", "cargo"].map(publishing),
  ...["uv", "poetry", "pdm", "hatch", "flit", "dart pub", "gradle"].map(publishing),
  ...["npm unpublish *", "twine upload *", "gem push *", "mix hex.publish *"],
  ...["mvn deploy*", "mvn release:perform *"],
  ...["gradle publish*Repository *", "gradle publishPlugins *", "gradle publishToSonatype *"],
  ...["nuget push *", "dotnet nuget push *", "helm push *", "podman push *"],
  ...["docker push *", "docker image push *", "docker compose push *", "docker build* --push *"],
];

const SECRET_FILES = [
  ".env*",
  ...["id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"],
  // The others match only in the workspace, and setup often puts a key here.
  "~/.ssh/id_*",
  // Most `.pem` files are public certificates.
  ...["*.key", "*key.pem", "privkey*.pem", "*private*.pem", "*.p12", "*.pfx", "*.ppk"],
];

const NOT_SECRET = [
  ...[".env*example*", ".env*sample*", ".env*template*", ".env*.dist", ".env*.tpl", ".env*.tmpl"],
  ...["id_*.pub", "~/.ssh/id_*.pub", "pubkey.pem", "public*key.pem", "public.key"],
  // A virtualenv is often named `.env`, and installed packages ship test keys of their own.
  ...["**/.env*/bin/", "**/.env*/lib*/", "**/.env*/include/", "**/.env*/share/", "**/.env*/pyvenv.cfg"],
  ...["node_modules/", "site-packages/"],
];

function publishing(program: string): string {
  return `${program} publish *`;
}

/** The server's layer, until an admin edits it. */
export const DEFAULT_SETTINGS: RepoSettings = {
  permissions: {
    deny: [
      ...[...LOSING_WORK, ...STOPPING_THE_MACHINE, ...PUBLISHING].map((command) => `Bash(${command})`),
      ...SECRET_FILES.map((path) => `Read(${path})`),
    ],
    readExceptions: NOT_SECRET,
  },
};
