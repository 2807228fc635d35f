import { randomUUID } from "node:crypto";
import { sendMail } from "@nightjar/notify";
import { MailServerRequest, MailSettings, SendOutcome, TestMailRequest } from "@nightjar/protocol";
import { ConflictError } from "@nightjar/store";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { NoContent } from "../schemas.ts";

const TEST_MAIL = { subject: "A test from Nightjar", text: "Nightjar can send email through this server." };

export function mailServerRoutes(app: App, { store: { mailServer }, settings }: Services): void {
  const describe = async (): Promise<MailSettings> => ({
    ...(await mailServer.describe()),
    hasPublicUrl: settings.publicUrl !== null,
  });

  app.get(
    "/mail-server",
    {
      config: ADMIN,
      schema: {
        operationId: "getMailServer",
        summary: "Read the mail server's settings, less its password",
        response: { 200: MailSettings },
      },
    },
    describe,
  );

  app.put(
    "/mail-server",
    {
      config: ADMIN,
      schema: {
        operationId: "saveMailServer",
        summary: "Set the SMTP server through which email is sent",
        body: MailServerRequest,
        response: { 200: MailSettings },
      },
    },
    async ({ body }) => {
      await mailServer.save(body);
      return describe();
    },
  );

  app.post(
    "/mail-server/test",
    {
      config: ADMIN,
      schema: {
        operationId: "testMailServer",
        summary: "Send a test email through the saved server",
        body: TestMailRequest,
        response: { 200: SendOutcome },
      },
    },
    async ({ body }) => {
      const server = await mailServer.open();
      if (!server) throw new ConflictError("No mail server is set. Save one first.");
      return sendMail(server, { ...TEST_MAIL, ...body, id: randomUUID() });
    },
  );

  app.delete(
    "/mail-server",
    {
      config: ADMIN,
      schema: {
        operationId: "removeMailServer",
        summary: "Stop sending email",
        response: { 204: NoContent },
      },
    },
    async (_request, reply) => {
      await mailServer.remove();
      return reply.code(204).send();
    },
  );
}
