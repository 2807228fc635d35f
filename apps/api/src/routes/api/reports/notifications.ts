import { randomUUID } from "node:crypto";
import { isPushService, publicPushKey, sendPush } from "@nightjar/notify";
import {
  AddBrowserRequest,
  MyNotifications,
  NotificationChoices,
  NotificationChoicesRequest,
  PushBrowser,
  SendOutcome,
} from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { type Caller, isAdmin, personInSession } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { SELF } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

const TEST_PUSH = { title: "Nightjar", text: "Notifications reach this browser.", path: "/notifications" };

/** A browser that a token added would go on hearing after the token was revoked. */
function personOf(caller: Caller): string {
  const id = personInSession(caller);
  if (id) return id;
  throw new ProblemError(403, "Notifications belong to a person who is signed in, and not to a token.");
}

function requirePushService(caller: Caller, endpoint: string): void {
  if (isAdmin(caller) || isPushService(endpoint)) return;
  throw new InvalidFieldError(
    "endpoint",
    "is not at the push service of Chrome, Edge, Firefox or Safari. Only an admin may use another",
  );
}

export function notificationRoutes(app: App, { store, settings }: Services): void {
  const { subscribers, mailServer } = store;

  app.get(
    "/notifications",
    {
      config: SELF,
      schema: {
        operationId: "getNotifications",
        summary: "Read your choices of notifications, and your browsers",
        response: { 200: MyNotifications },
      },
    },
    async ({ caller }) => ({
      choices: await subscribers.choices(personOf(caller)),
      browsers: await subscribers.browsers(personOf(caller)),
      hasMailServer: (await mailServer.open()) !== null,
      pushKey: publicPushKey(subscribers.pushSecret),
    }),
  );

  app.put(
    "/notifications/choices",
    {
      config: SELF,
      schema: {
        operationId: "chooseNotifications",
        summary: "Choose what you are told of, and your quiet hours",
        body: NotificationChoicesRequest,
        response: { 200: NotificationChoices },
      },
    },
    ({ caller, body }) => subscribers.choose(personOf(caller), body),
  );

  app.post(
    "/notifications/browsers",
    {
      config: SELF,
      schema: {
        operationId: "addBrowser",
        summary: "Have your notifications pushed to a browser",
        headers: IdempotencyHeaders,
        body: AddBrowserRequest,
        response: { 201: PushBrowser },
      },
    },
    ({ caller, body }, reply) => {
      const userId = personOf(caller);
      requirePushService(caller, body.endpoint);
      return createOnce(store, reply, {
        status: 201,
        make: (makers) => makers.subscribers.addBrowser(userId, body),
      });
    },
  );

  app.post(
    "/notifications/browsers/:id/test",
    {
      config: SELF,
      schema: {
        operationId: "testBrowser",
        summary: "Push a test to one of your browsers",
        params: ById,
        response: { 200: SendOutcome },
      },
    },
    async ({ caller, params }) => {
      const target = await subscribers.ownBrowser(params.id, caller.me.id);
      personOf(caller);
      requirePushService(caller, target.endpoint);
      const pusher = { secret: subscribers.pushSecret, origin: settings.publicUrl ?? "" };
      return sendPush(pusher, target, { ...TEST_PUSH, id: randomUUID() });
    },
  );

  app.delete(
    "/notifications/browsers/:id",
    {
      config: SELF,
      schema: {
        operationId: "removeBrowser",
        summary: "Stop pushing to one of your browsers",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ caller, params }, reply) => {
      await subscribers.ownBrowser(params.id, caller.me.id);
      personOf(caller);
      await subscribers.removeBrowser(params.id);
      return reply.code(204).send();
    },
  );
}
