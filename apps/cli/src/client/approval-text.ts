import { type ApprovalRequest, hostInWords, VERDICT_WORDS } from "@nightjar/protocol";
import { spelledOut } from "../terminal.ts";
import { diffLines, indented, type Paint } from "./output.ts";
import { oneLine, shortId } from "./words.ts";

/** One line, for lists and logs. Nobody should decide on it alone. */
export function approvalSubject(request: ApprovalRequest): string {
  switch (request.kind) {
    case "tool": {
      const { tool, preview } = request;
      const subject =
        "command" in preview ? preview.command : "path" in preview ? preview.path : preview.text;
      return oneLine(spelledOut(`${tool} ${subject}`));
    }
    case "host":
      return oneLine(`Reach ${request.hosts.map(hostInWords).join(", ")}`);
    case "plan":
      return oneLine(`Plan: ${request.plan.replace(/^\s*#+/, "")}`);
    case "question":
      return oneLine(request.questions.map(({ question }) => question).join(" "));
    case "push":
      return oneLine(`Push ${request.commit.slice(0, 7)} to ${request.branch}`);
    default:
      return "Something that this version of the command does not know";
  }
}

/** All that is asked for, with nothing cut or hidden. A bar keeps the agent's text apart from ours. */
export function approvalLines(request: ApprovalRequest, paint: Paint): string[] {
  const bar = `${paint("┃", "yellow")} `;
  const heading = (text: string): string => paint(oneLine(spelledOut(text), Infinity), ["bold", "yellow"]);
  const quoted = (text: string): string[] => indented(spelledOut(text), "").map((line) => bar + line);
  const aside = (text?: string): string[] =>
    text ? [paint(oneLine(spelledOut(text), Infinity), "dim")] : [];
  switch (request.kind) {
    case "tool": {
      const { tool, preview, reason } = request;
      if (preview.kind === "text")
        return [heading(`The agent wants to use ${tool}`), ...quoted(preview.text), ...aside(reason)];
      const [title, body] =
        preview.kind === "command"
          ? [`run a command in ${preview.cwd}`, quoted(preview.command)]
          : [`change ${preview.path}`, diffLines(preview.diff, paint, bar)];
      return [heading(`The agent wants to ${title}`), ...body, ...aside(reason)];
    }
    case "host":
      return [
        heading(`${request.callId === null ? "The repo's setup" : "The agent"} wants to reach`),
        ...quoted(request.hosts.map(hostInWords).join("\n")),
        ...aside(`Needed by: ${request.neededBy}`),
        ...aside(request.reason),
      ];
    case "plan":
      return [heading("The agent proposes a plan"), ...quoted(request.plan)];
    case "question":
      return [
        heading("The agent asks"),
        ...request.questions.flatMap(({ question, options }) =>
          quoted([question, ...options.map((each) => `- ${each.label}: ${each.description}`)].join("\n")),
        ),
      ];
    case "push":
      return [
        heading(approvalSubject(request)),
        ...quoted(`${VERDICT_WORDS[request.verdict]}. ${request.headline}`),
      ];
    default:
      return [heading(approvalSubject(request))];
  }
}

/** By the approval's own id, so that the answer cannot land on a later one. */
export function howToAnswer(approval: ApprovalRequest & { id: string }): string {
  const id = shortId(approval.id);
  const answers = approval.kind === "question" ? " --answer TEXT".repeat(approval.questions.length) : "";
  return `Answer with \`nightjar approve ${id}${answers}\` or \`nightjar deny ${id}\`.`;
}
