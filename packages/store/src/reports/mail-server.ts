import type { MailSecurity, MailServerRequest, MailSettings } from "@nightjar/protocol";
import type { Database } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";
import type { Secrets } from "../secrets.ts";

const ONLY = { singleton: true };
const OWNER = "mail server";
const MAIL = { channel: { in: ["email", "letter"] } };

export class MailServer {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** With its password. */
  async open(): Promise<MailServerRequest | null> {
    const row = await this.#db.mailServer.findUnique({ where: ONLY });
    if (!row) return null;
    const { host, port, from, username, sealedPassword } = row;
    return {
      ...{ host, port, from, security: row.security as MailSecurity, username: username ?? undefined },
      password: sealedPassword ? this.#secrets.open(sealedPassword, OWNER) : undefined,
    };
  }

  async describe(): Promise<Pick<MailSettings, "server" | "trouble">> {
    const saved = await this.open();
    if (!saved) return { server: null, trouble: null };
    const { password: _, username = null, ...server } = saved;
    const latest = await this.#db.notification.findFirst({
      where: { ...MAIL, status: { not: "dropped" }, outcome: { not: null } },
      orderBy: { dueAt: "desc" },
    });
    return {
      server: { ...server, username },
      trouble: latest?.status === "sent" ? null : (latest?.outcome ?? null),
    };
  }

  /** A saved password is never sent anywhere but where it was meant for. Mail that waits is tried at once. */
  async save({ password: given, ...server }: MailServerRequest): Promise<void> {
    const saved = await this.open();
    const isSame = (["host", "port", "security", "username"] as const).every(
      (key) => saved?.[key] === server[key],
    );
    const password = given ?? (isSame ? saved?.password : undefined);
    if (server.username && !password)
      throw new InvalidFieldError("password", "is needed for a new server, user name or kind of security");
    if (password && !server.username) throw new InvalidFieldError("username", "is needed with a password");
    const data = {
      ...{ ...server, username: server.username ?? null },
      sealedPassword: password ? this.#secrets.seal(password, OWNER) : null,
    };
    await this.#db.mailServer.upsert({ where: ONLY, create: data, update: data });
    await this.#db.notification.updateMany({
      where: { ...MAIL, status: "pending", attempts: { gt: 0 } },
      data: { dueAt: new Date(0) },
    });
  }

  async remove(): Promise<void> {
    await this.#db.mailServer.deleteMany();
  }
}
