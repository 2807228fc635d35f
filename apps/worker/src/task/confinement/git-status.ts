import { WORKSPACE_DIR } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import { runScript } from "./survey.ts";

const [START, END] = ["# Masked by a Read rule", "# End of masked files"];
/** The agent may have broken its own .git, which is no reason to stop. */
const REPLACE_BLOCK = `
  file=.git/info/exclude
  if [ -f $file ]; then sed -i '/^${START}$/,/^${END}$/d; $a\\' $file; elif [ -e $file ]; then exit 0; fi
  if [ $# != 0 ]; then printf '%s\\n' '${START}' "$@" '${END}' >>$file; fi
  true`;

/** A masked file is a device, on which `git add --all` fails. */
export async function keepOutOfGitStatus(sandbox: Sandbox, masked: string[]): Promise<void> {
  const patterns = masked
    .filter((path) => path.startsWith(`${WORKSPACE_DIR}/`))
    .map((path) =>
      path
        .slice(WORKSPACE_DIR.length)
        .replace(/[\\*?[ ]/g, "\\$&")
        .replace(/[\r\n]/g, "?"),
    );
  await runScript(sandbox, REPLACE_BLOCK, patterns);
}
