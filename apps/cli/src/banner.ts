import { printable } from "./terminal.ts";

export interface Started {
  api?: { url: string; firstAdminLink: string | null };
  worker?: { sandbox: string; caveats: string[] };
  localModel?: { connection: { name: string }; caveat: string };
  dataDir: string;
  logFile: string | null;
}

const LABEL_COLUMNS = 9;

function row(label: string, text: string): string {
  return `  ${label.padEnd(LABEL_COLUMNS)}${text}`;
}

/** For people, and apart from the log: the first admin's link is a credential. */
export function bannerFor({ api, worker, localModel, dataDir, logFile }: Started): string {
  const lines = ["", api ? `Nightjar is running at ${api.url}` : "Nightjar is running as a worker", ""];
  if (worker) lines.push(row("Sandbox", worker.sandbox), ...worker.caveats.map((caveat) => row("", caveat)));
  if (localModel) lines.push(row("Model", localModel.connection.name), row("", localModel.caveat));
  lines.push(row("Data", dataDir));
  if (logFile) lines.push(row("Log", logFile));
  if (api?.firstAdminLink) {
    lines.push("", "Open this link to create the first admin. It works once:", "", `  ${api.firstAdminLink}`);
  }
  return printable([...lines, "", "Press Ctrl-C to stop.", ""].join("\n"));
}
