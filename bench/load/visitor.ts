// Runs in a thread of its own, so that the scripted model and the reading of /proc do not add to its times.
import { parentPort, workerData } from "node:worker_threads";

export interface Visit {
  urls: string[];
  cookie: string;
}

export interface Answer {
  sentAtMs: number;
  ms: number;
  isOk: boolean;
}

const EVERY_MS = 100;

const { urls, cookie } = workerData as Visit;

async function ask(url: string): Promise<Answer> {
  const [sentAtMs, startMs] = [Date.now(), performance.now()];
  const response = await fetch(url, { headers: { cookie } });
  await response.bytes();
  return { sentAtMs, ms: performance.now() - startMs, isOk: response.ok };
}

for (const url of urls) await ask(url);
parentPort?.postMessage("warm");
const answers: Promise<Answer>[] = [];
// By the clock and not by the last answer, or a slow spell would be counted once.
const timer = setInterval(() => answers.push(ask(urls[answers.length % urls.length] ?? "")), EVERY_MS);
parentPort?.once("message", async () => {
  clearInterval(timer);
  parentPort?.postMessage(await Promise.all(answers));
});
