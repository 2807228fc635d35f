import type { MailServerRequest } from "@nightjar/protocol";
import { type Attempt, SEND_TIMEOUT_MS } from "./post.ts";

export interface Mail {
  /** The same at each attempt, so that a mailbox can drop a repeat. */
  id: string;
  to: string;
  subject: string;
  text: string;
}

export async function sendMail(server: MailServerRequest, { id, to, subject, text }: Mail): Promise<Attempt> {
  const { createTransport } = await import("nodemailer");
  const { host, port, security, username: user, password: pass, from } = server;
  const transport = createTransport({
    ...{ host, port, auth: user ? { user, pass } : undefined },
    ...{ secure: security === "tls", requireTLS: security === "starttls", ignoreTLS: security === "none" },
    ...{ dnsTimeout: SEND_TIMEOUT_MS, connectionTimeout: SEND_TIMEOUT_MS },
    ...{ greetingTimeout: SEND_TIMEOUT_MS, socketTimeout: SEND_TIMEOUT_MS },
  });
  try {
    await transport.sendMail({
      from: { name: "Nightjar", address: from },
      to: { name: "", address: to },
      subject,
      text,
      messageId: `<${id}@${from.split("@").at(-1)}>`,
      headers: { "Auto-Submitted": "auto-generated" },
    });
    return { ok: true, message: "The mail server accepted it." };
  } catch (error) {
    const {
      message,
      command,
      responseCode = 0,
    } = error as Error & { command?: string; responseCode?: number };
    // Other refusals are of the server's settings, which an admin may yet mend.
    const isFinal = command === "RCPT TO" && responseCode >= 500;
    return { ok: false, isFinal, message: `The mail server did not take it: ${message}` };
  } finally {
    transport.close();
  }
}
