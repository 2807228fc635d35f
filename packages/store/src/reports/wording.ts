import {
  type ApprovalRequest,
  oneLine,
  REPORT_SECTIONS,
  type Report,
  SECTION_WORDS,
  stopsIn,
} from "@nightjar/protocol";

const ASKED_CHARS = 300;

/** Goes on from "asks". Two requests that read the same, uncut, are the same request. */
export function askedBy(request: ApprovalRequest): string {
  switch (request.kind) {
    case "tool":
      return request.preview.kind === "command"
        ? `to run ${request.preview.command}`
        : `to use ${request.tool}: ${request.input}`;
    case "host": {
      const hosts = request.hosts.map(({ host, port, request: call }) =>
        call ? `${host}:${port} with ${call.method} ${call.path}` : `${host}:${port}`,
      );
      return `to reach ${hosts.sort().join(", ")}`;
    }
    case "plan":
      return `to go on with its plan: ${request.plan}`;
    case "question":
      return `you: ${request.questions.map(({ question }) => question).join(" ")}`;
    case "push":
      return `to push ${request.commit.slice(0, 7)} to ${request.branch}`;
  }
}

export function askSentence(request: ApprovalRequest): string {
  return oneLine(`It asks ${askedBy(request)}`, ASKED_CHARS);
}

/** For a reader whose time zone is not known. */
export function momentInWords(time: Date): string {
  return `${time.toLocaleString("en", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" })} UTC`;
}

export function reportInWords(report: Report): string {
  const { totals, merges } = report;
  const sections = REPORT_SECTIONS.filter((section) => totals.sections[section] > 0);
  const conflicts = merges.reduce((sum, { result }) => sum + (result?.conflictCount ?? 0), 0);
  return [
    ...stopsIn(report).map(
      ({ by, tasks }) =>
        `The ${by} stopped ${tasks} ${tasks === 1 ? "task" : "tasks"}. Resume the batch to go on.`,
    ),
    ...sections.map((section) => `${SECTION_WORDS[section]}: ${totals.sections[section]}`),
    ...(conflicts > 0 ? [`Pairs of branches that conflict: ${conflicts}`] : []),
    `Cost: ${totals.unpricedTasks > 0 ? "at least " : ""}$${totals.knownUsd.toFixed(2)}`,
  ].join("\n");
}
