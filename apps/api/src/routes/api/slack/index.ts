import { publicOrigin } from "../../../public-origin.ts";
import type { App, Services } from "../../../services.ts";
import { Bridge } from "../../../slack/bridge.ts";
import { channelRoutes } from "./channels.ts";
import { connectionRoutes } from "./connection.ts";
import { linkRoutes } from "./links.ts";
import { slackWebhook } from "./webhook.ts";

export function slackRoutes(app: App, services: Services): void {
  const { store, logger, settings } = services;
  let origin = "";
  const bridge = new Bridge(store, logger, (path) => new URL(path, origin).href);
  app.addHook("onListen", async () => {
    origin = publicOrigin(app, settings);
    bridge.start();
  });
  app.addHook("onClose", () => bridge.stop());

  connectionRoutes(app, services, bridge);
  channelRoutes(app, services, bridge);
  linkRoutes(app, services);
  app.register(slackWebhook, { services, bridge });
}
