import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { ForgeRig, RigRepo, RigUser } from "@nightjar/testing/forge-rig";
import { createForge } from "../src/create-forge.ts";
import { type Forge, type ForgeType, verifyWebhook, type WebhookDelivery } from "../src/index.ts";

export const FILE = "src/sum.js";
const WEBHOOK_SECRET = "a secret for webhooks";

/** A repo, its people, and our client, whose account can write but not administer. */
export interface Scene<Repo extends RigRepo = RigRepo> {
  type: ForgeType;
  rig: ForgeRig<Repo>;
  repo: Repo;
  forge: Forge;
  owner: RigUser;
  bot: RigUser;
  writer: RigUser;
  reader: RigUser;
  stranger: RigUser;
  /** Verified, in the order of their arrival. */
  deliveries: WebhookDelivery[];
  connect(token?: string, repoPath?: string): Forge;
  stop(): Promise<void>;
}

export async function setScene<Repo extends RigRepo>(
  type: ForgeType,
  rig: ForgeRig<Repo>,
): Promise<Scene<Repo>> {
  const owner = await rig.createUser("owner");
  const bot = await rig.createUser("nightjar");
  const writer = await rig.createUser("writer", "Test <Writer>");
  const reader = await rig.createUser("reader");
  const stranger = await rig.createUser("stranger");
  const repo = await rig.createRepo(owner, "sums", { [FILE]: "one\ntwo\nthree\n" });
  await repo.addCollaborator(bot, "write");
  await repo.addCollaborator(writer, "write");
  await repo.addCollaborator(reader, "read");

  const deliveries: WebhookDelivery[] = [];
  const receiver = createServer(async (request, response) => {
    const rawBody = await buffer(request);
    deliveries.push(verifyWebhook(type, WEBHOOK_SECRET, { headers: request.headers, rawBody }));
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  await repo.addWebhook(`http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`, WEBHOOK_SECRET);

  const connect = (token = bot.token, repoPath = repo.path): Forge =>
    createForge({ type, apiUrl: rig.apiUrl, repoPath, auth: { type: "token", token } });
  const stop = async (): Promise<void> => {
    await rig.stop();
    receiver.close().closeAllConnections();
  };
  return {
    type,
    rig,
    repo,
    forge: connect(),
    owner,
    bot,
    writer,
    reader,
    stranger,
    deliveries,
    connect,
    stop,
  };
}
