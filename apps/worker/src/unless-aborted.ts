import pTimeout from "p-timeout";

/** For work that takes no signal, such as git's long transfers: a cancel must not wait for it. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  work.catch(() => {});
  return pTimeout(work, { milliseconds: Number.POSITIVE_INFINITY, signal });
}
