import type { CreateTaskRequest } from "@nightjar/protocol";
import { bash, type RigOptions, startRig, steps, textsOf } from "../harness.ts";

/** A rig whose model runs the task's prompt as a command. */
export async function startShellRig(options: Omit<RigOptions, "script">) {
  const script = steps((request) =>
    bash(/RUN (.*)/.exec(textsOf(request, "user").join("\n"))?.[1] ?? "false"),
  );
  const rig = await startRig({ ...options, script });
  async function run(command: string, request: Partial<CreateTaskRequest> = {}) {
    const task = await rig.submit({ prompt: `RUN ${command}`, ...request });
    await task.settles("finished");
    return {
      task,
      output: (await task.all("tool.finished"))[0]?.data.text.trim(),
      ranSetup: (await task.all("setup.started")).length > 0,
      notices: (await task.all("notice")).map(({ data }) => data.message),
    };
  }
  return { ...rig, run };
}
