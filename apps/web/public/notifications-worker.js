// It handles no fetch and caches nothing, so it cannot serve a stale page.
self.addEventListener("install", () => self.skipWaiting());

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
