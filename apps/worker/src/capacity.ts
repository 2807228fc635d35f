import { couldHold, type ServiceSettings, type Size, type WantedSize } from "@nightjar/protocol";

/** The shares of all slots must add up to no more than the whole, whatever their rounding. */
const SLACK = 1 + 1e-9;

type Capacity = Pick<ServiceSettings, "workerCpus" | "workerMemoryMb" | "concurrency">;

/** What a repo leaves unsaid is one slot's share. */
export function reservationFor(
  wanted: WantedSize,
  { workerCpus, workerMemoryMb, concurrency }: Capacity,
): Size {
  return {
    cpus: wanted.cpus ?? workerCpus / concurrency,
    memoryMb: wanted.memoryMb ?? workerMemoryMb / concurrency,
  };
}

export function fitTogether(sizes: Size[], { workerCpus, workerMemoryMb, concurrency }: Capacity): boolean {
  const total = (part: keyof Size): number => sizes.reduce((sum, size) => sum + size[part], 0);
  return (
    sizes.length <= concurrency &&
    total("cpus") <= workerCpus * SLACK &&
    total("memoryMb") <= workerMemoryMb * SLACK
  );
}

/**
 * For each waiting task, in their order, the one worker that starts no later one until it fits. Without one, small
 * tasks would keep a large one out for good. Every worker works out the same, so the others go on.
 */
export function keepersOf(
  waiting: WantedSize[],
  workers: (Partial<Size> & { id: string })[],
): (string | undefined)[] {
  const free = new Set(workers);
  return waiting.map((size) => {
    const keeper = free.values().find((worker) => couldHold(worker, size));
    if (keeper) free.delete(keeper);
    return keeper?.id;
  });
}
