import { stripVTControlCharacters } from "node:util";
import type { Task } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { expect, onTestFinished } from "vitest";
import { type Scene, until } from "../processes/scene.ts";

const POLL = { timeout: 100_000, interval: 50 };

/** Invites someone to the repo's team, and gives a client with their session. */
export async function join({ client, api, repo }: Scene, name: string, role: "member" | "viewer") {
  const email = `${name.toLowerCase()}@example.test`;
  const { link } = await client.people.invite({ email, teams: [{ teamId: repo.teamId, role }] });
  const reply = await fetch(`${api.url}/api/v1/auth/join`, {
    method: "POST",
    headers: { origin: api.url, "content-type": "application/json" },
    body: JSON.stringify({ token: link.split("token=")[1], name, password: "a long enough password" }),
  });
  const cookie = reply.headers.getSetCookie().map((each) => each.split(";")[0]);
  return new NightjarClient({ baseUrl: api.url, headers: { origin: api.url, cookie: cookie.join("; ") } });
}

/** Stands where a page would. */
export function attach(client: NightjarClient, { id: taskId, terminal }: Task) {
  const seen = { output: "", refusal: "" };
  const attached = client.terminal.attach(
    { taskId, terminalId: terminal?.id ?? "" },
    {
      onOutput: (text) => (seen.output += text),
      onState: (_, reason) => (seen.refusal = reason ?? seen.refusal),
    },
  );
  onTestFinished(() => attached.close());
  const text = () => stripVTControlCharacters(seen.output);
  const shows = (words: string | RegExp) => expect.poll(text, POLL).toMatch(words);
  let commands = 0;
  return {
    ...{ attached, seen, text, shows },
    isRefused: (words: string) => expect.poll(() => seen.refusal, POLL).toContain(words),
    /** Resolves with what the command printed. */
    async run(command: string) {
      const mark = ++commands;
      attached.write(`echo from$((${mark})); ${command}; echo to$((${mark}))\r`);
      const printed = new RegExp(`from${mark}\\r\\n(.*)to${mark}\\r\\n`, "s");
      await shows(printed);
      return printed.exec(text())?.[1]?.replaceAll("\r", "").trim();
    },
  };
}

export async function takeOver(client: NightjarClient, taskId: string) {
  const task = await client.terminal.openTerminal(taskId);
  const closed = () => until(async () => !(await client.getTask(taskId)).terminal);
  return {
    ...{ ...attach(client, task), task, closed },
    handBack: () => client.terminal.handBackTerminal(taskId).then(closed),
  };
}
