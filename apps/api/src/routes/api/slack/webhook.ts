import { z } from "zod";
import { PUBLIC } from "../../../plugins/app/guard.ts";
import { leaveBodiesUnparsed } from "../../../plugins/app/input.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import type { Bridge } from "../../../slack/bridge.ts";

/** A plugin of its own, since the signature is of the bytes. */
export async function slackWebhook(
  app: App,
  { services: { store }, bridge }: { services: Services; bridge: Bridge },
): Promise<void> {
  leaveBodiesUnparsed(app);

  app.post(
    "/slack/webhook",
    {
      config: PUBLIC,
      schema: {
        operationId: "receiveSlack",
        summary: "Take an event or a click from Slack, signed with the app's signing secret",
        response: { 200: z.object({ challenge: z.string().optional() }) },
      },
    },
    async ({ headers, body }) => {
      const runner = await bridge.runner();
      if (runner?.session.connection.transport !== "http")
        throw new ProblemError(404, "Slack is not set up to send requests here.");
      const receipt = await runner.listener.receive(headers, Buffer.isBuffer(body) ? body : Buffer.of());
      if (receipt === "unsigned")
        throw new ProblemError(401, "The signature is wrong, or more than five minutes old.");
      if (receipt === "malformed") throw new ProblemError(400, "The body is neither an event nor a click.");
      await store.slack.connection.noteHeard();
      return receipt;
    },
  );
}
