import { setMaxListeners } from "node:events";
import {
  ANNOUNCEMENTS_PATH,
  type Announcement,
  GUEST_LIMITS,
  readFrames,
  splice,
  TUNNEL_PATH,
} from "@nightjar/guest";
import { formatDestination, normalizeHost } from "../addresses.ts";
import { type Egress, EgressRefusedError } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { call } from "./call.ts";
import type { Link } from "./link.ts";
import { ANNOUNCEMENT } from "./replies.ts";

/** A server that ignores a client's goodbye must not hold one of the tunnels for ever. */
const HALF_CLOSED_IDLE_MS = 60_000;

/** Carries the connections that the guest announces, until the link is gone. Never rejects. */
export async function serveTunnels(link: Link, egress: Egress): Promise<void> {
  setMaxListeners(2 * GUEST_LIMITS.tunnels, link.lost);
  let openCount = 0;
  let onRoom = (): void => {};
  try {
    for await (const { payload } of readFrames(link.open(ANNOUNCEMENTS_PATH, 0))) {
      openCount++;
      void carry(link, egress, ANNOUNCEMENT.parse(JSON.parse(payload.toString())))
        .catch((error: unknown) => link.lose(messageOf(error)))
        .finally(() => {
          openCount--;
          onRoom();
        });
      // Unread announcements wait in the guest, at the guest's expense.
      if (openCount >= GUEST_LIMITS.tunnels) {
        await new Promise<void>((resolve) => {
          onRoom = resolve;
        });
      }
    }
    link.lose("the guest has ended");
  } catch {
    link.lose("the guest's proxy broke off");
  }
}

/** Resolves when the connection is over on both sides. */
async function carry(link: Link, egress: Egress, { id, port, ...announced }: Announcement): Promise<void> {
  const refuse = async (status: 403 | 502, message: string): Promise<void> => {
    await call(link, "refuse", { connectionId: id, status, message });
  };
  const host = normalizeHost(announced.host);
  if (host === null || port < 1 || port > 65_535) {
    return refuse(
      403,
      `Nightjar refused ${JSON.stringify(announced.host)}: It is not a valid host and port.`,
    );
  }
  const upstream = await egress.connect({ host, port }, link.lost).catch((error: unknown) => {
    if (error instanceof EgressRefusedError) return refuse(403, error.message);
    return refuse(502, `Nightjar could not reach ${formatDestination({ host, port })}: ${messageOf(error)}`);
  });
  if (upstream === undefined) return;
  const drop = (): void => void upstream.destroy();
  link.lost.addEventListener("abort", drop);
  let idleTimer: NodeJS.Timeout | undefined;
  try {
    const tunnel = link.open(TUNNEL_PATH, id);
    splice(upstream, tunnel);
    tunnel.on("end", () => {
      idleTimer = setTimeout(drop, HALF_CLOSED_IDLE_MS);
    });
    upstream.on("data", () => idleTimer?.refresh());
    await Promise.all([upstream, tunnel].map((side) => new Promise((done) => side.on("close", done))));
  } finally {
    clearTimeout(idleTimer);
    link.lost.removeEventListener("abort", drop);
    drop();
  }
}
