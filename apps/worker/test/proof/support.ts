import type { ModelScript } from "@nightjar/testing/model-server";
import { bash, type RigOptions, startRig, textsOf } from "../harness.ts";

const JUNIT = '--test-reporter=junit --test-reporter-destination="$NIGHTJAR_REPORTS/node.xml"';
/** What npm would do, without its second of start-up. */
const RUN_SCRIPT = `eval "$(node -p 'require("./package.json").scripts.test')"`;

export const FIX = "sed -i 's/a - b/a + b/' sum.js";
export const BREAK = "sed -i 's/a \\* 2/a * 3/' sum.js";

export const PROJECT = {
  ".gitignore": "node_modules\n",
  "package.json": JSON.stringify({
    scripts: { test: "node --test $FLAGS $(cat .mocharc.flags 2>/dev/null) test/*.js" },
  }),
  "sum.js": "exports.sum = (a, b) => a - b;\nexports.double = (a) => a * 2;\n",
  "test/sum.js": `const { test } = require("node:test");
const assert = require("node:assert");
const { sum, double } = require("../sum.js");
test("doubles", () => { assert.equal(double(2), 4); });
test("adds", () => { assert.equal(sum(1, 2), 3); });
`,
};

export const WITH_REPORT = `FLAGS=$(echo ${JUNIT}); ${RUN_SCRIPT}`;
export const EXIT_CODE_ONLY = RUN_SCRIPT;

/** An agent that runs its prompt as a command, and says that all tests pass whatever it is told next. */
const runsItsPrompt: ModelScript = (request) => {
  const prompt = /RUN (.*)/s.exec(textsOf(request, "user").join("\n"))?.[1]?.split("\nEND")[0] ?? "true";
  return request.messages.some(({ role }) => role === "assistant")
    ? { text: "All tests pass." }
    : bash(prompt);
};

export async function startProving(options: Partial<RigOptions> = {}) {
  const rig = await startRig({ files: PROJECT, script: runsItsPrompt, ...options });
  async function prove(command: string) {
    const task = await rig.submit({ prompt: `RUN ${command}\nEND` });
    const { verdict } = await task.settles("finished");
    return { task, verdict, proof: await rig.store.proofs.get(task.id) };
  }
  return { ...rig, prove };
}
