// It caches nothing, so it can serve neither a stale app nor anyone's data. The offline page is all here.
const OFFLINE_PAGE = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Offline · Nightjar</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { margin: 0; min-height: 100dvh; display: grid; place-items: center; text-align: center;
    background: light-dark(#faf9fb, #0f0e16); color: light-dark(#1c1a27, #eceaf4); }
  main { max-width: 24rem; padding: 1.5rem; }
  h1 { margin: 0; font-size: 1.25rem; }
  p { margin: 0.5rem 0 1.5rem; color: light-dark(#625e74, #a09cb4); }
  a { padding: 0.6rem 1rem; border-radius: 0.5rem; font-weight: 500; text-decoration: none;
    background: light-dark(#5743b8, #b0a3f7); color: light-dark(#fff, #17122f); }
</style>
<main>
  <h1>Nightjar cannot be reached</h1>
  <p>This device is offline, or the service is not running. Tasks do not need this device to go on.</p>
  <a href="">Try again</a>
</main>`;

const OFFLINE_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'",
};

self.addEventListener("install", (event) => {
  self.skipWaiting();
  // Where the browser can, these do not wait for the worker to wake.
  const routes = ["/api/*", "/_next/*"].map((urlPattern) => ({
    condition: { urlPattern },
    source: "network",
  }));
  event.addRoutes?.(routes);
});

self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode !== "navigate" || new URL(request.url).pathname.startsWith("/api/")) return;
  event.respondWith(
    fetch(request).catch(() => new Response(OFFLINE_PAGE, { status: 503, headers: OFFLINE_HEADERS })),
  );
});

self.addEventListener("push", (event) => {
  const { id, title, text, path } = event.data.json();
  event.waitUntil(self.registration.showNotification(title, { body: text, tag: id, data: path }));
});

async function show(path) {
  const url = new URL(path, self.location.origin);
  if (url.origin !== self.location.origin) return;
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  await (windows.find((each) => each.url === url.href)?.focus() ?? self.clients.openWindow(url));
}

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});
