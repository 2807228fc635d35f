/** The baseline, a process of its own: POST, run the reply's command in bash, and again. The argument is the model's URL. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";

const tools = [{ type: "function", function: { name: "Bash" } }];
const messages: object[] = [{ role: "user", content: "Go." }];

for (;;) {
  const response = await fetch(`${process.argv[2]}/chat/completions`, {
    method: "POST",
    body: JSON.stringify({ messages, tools, stream: true }),
  });
  const [first = ""] = (await response.text()).split("\n");
  const message = JSON.parse(first.replace("data: ", "")).choices[0].delta;
  const call = message.tool_calls?.[0];
  if (!call) break;
  const { command } = JSON.parse(call.function.arguments);
  const { stdout } = await promisify(execFile)("bash", ["--norc", "-c", command]);
  messages.push(message, { role: "tool", tool_call_id: call.id, content: stdout });
}
