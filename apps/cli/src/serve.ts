import { aborted } from "node:util";
import { requireGit } from "@nightjar/workspace";
import { bannerFor } from "./banner.ts";
import { makeDataFolder } from "./data-folder.ts";
import { logToDataFolder, logToStandardOutput } from "./logging.ts";
import { checkPort } from "./port.ts";
import { Service, type ServiceOptions } from "./service.ts";
import { firstCrash } from "./stopping.ts";
import { tell } from "./terminal.ts";

export type ServeOptions = Pick<ServiceOptions, "command" | "localModel" | "settings" | "signal">;

/** Runs until the signal aborts. However it ends, all that was started is stopped. */
export async function serve(options: ServeOptions): Promise<void> {
  const { command, settings, signal } = options;
  if (command !== "worker") await checkPort(settings);
  await requireGit();
  await makeDataFolder(settings.dataDir);
  const { logger, file, close } =
    command === "up" ? await logToDataFolder(settings) : logToStandardOutput(settings);
  const service = new Service({ ...options, onProgress: command === "up" ? tell : undefined }, logger);
  const crashed = firstCrash((err) => logger.fatal({ err }, "unexpected error"));
  const ended = Promise.race([aborted(signal, service), crashed]);
  try {
    const started = await Promise.race([service.start(), ended]);
    if (!started) return;
    logger.info({ command, url: started.api?.url, sandbox: started.worker?.sandbox }, "started");
    const banner = bannerFor({ ...started, dataDir: settings.dataDir, logFile: file });
    (command === "up" ? process.stdout : process.stderr).write(banner);
    await ended;
    await Promise.race([service.drain(), crashed]);
    if (command === "up") tell("Stopping. Running tasks continue at the next start.");
  } catch (err) {
    if (!signal.aborted) logger.fatal({ err }, "cannot run");
    throw err;
  } finally {
    await service.stop();
    logger.info("stopped");
    await close();
  }
}
