/** Browsers' push subscriptions hang on this name. */
const WORKER_PATH = "/notifications-worker.js";

/** Rejects over plain HTTP, where browsers have no service workers. */
export async function registerWorker(): Promise<void> {
  await navigator.serviceWorker.register(WORKER_PATH);
}
