import type { NewEvent } from "@nightjar/protocol";
import type { Browser } from "playwright-core";
import { percentile } from "../benchmark.ts";
import { play, type Recording } from "../copied-task.ts";
import { inMs, judge, show } from "../figures.ts";
import type { Service } from "../service.ts";
import { TaskTab } from "./page.ts";

const OPENINGS = 5;
const TARGET_OPEN_MS = 1000;
/** At 60 a second, a frame that takes longer has made the page miss two. */
const TARGET_FRAME_MS = 34;

function isReply({ type }: NewEvent): boolean {
  return type === "model.replied";
}

/** Repeats the steps before the final reply, each time with other call ids. */
function lengthen({ events, ...rest }: Recording, wanted: number): Recording {
  const [first, last] = [events.findIndex(isReply), events.findLastIndex(isReply)];
  const steps = JSON.stringify(events.slice(first, last));
  const repeats = Array.from(
    { length: Math.max(0, Math.ceil((wanted - events.length) / (last - first))) },
    (_, round): NewEvent[] => JSON.parse(steps.replaceAll('"call_', `"call_${round}_`)),
  );
  return { ...rest, events: events.toSpliced(last, 0, ...repeats.flat()) };
}

export async function measureLongTask(
  service: Service,
  browser: Browser,
  short: Recording,
  size: { events: number; shown: number },
): Promise<boolean> {
  const recording = lengthen(short, size.events);
  const taskId = await play(service, recording);
  const lastStep = recording.events.filter(isReply).length;
  const openings: number[] = [];
  while (openings.length < OPENINGS) {
    await using tab = await TaskTab.open(browser, service, taskId);
    openings.push((await tab.paintedAtMs(lastStep)) - (await tab.navigatedAtMs()));
  }
  await using tab = await TaskTab.open(browser, service, taskId);
  await tab.paintedAtMs(lastStep);
  const shown = await tab.showEarlier(size.shown);
  const frames = await tab.scroll();

  const { lastSeq } = await service.client.getTask(taskId);
  const megabytes = JSON.stringify(recording.events).length / 1e6;
  const [openMs, frameMs] = [percentile(openings, 50), percentile(frames, 95)];
  show("The long task", `${lastSeq} events, ${lastStep} steps, ${megabytes.toFixed(1)} MB`);
  show(
    `Scrolling with ${shown} steps on the page`,
    `${frames.length} frames, the slowest ${inMs(Math.max(...frames))}`,
  );
  return [
    judge(
      `Opening it, median of ${OPENINGS}`,
      inMs(openMs),
      `at most ${TARGET_OPEN_MS} ms`,
      openMs <= TARGET_OPEN_MS,
    ),
    judge(
      "A frame while scrolling, 95th percentile",
      inMs(frameMs),
      `under ${TARGET_FRAME_MS} ms`,
      frameMs < TARGET_FRAME_MS,
    ),
  ].every(Boolean);
}
