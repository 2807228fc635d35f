import {
  DEFAULT_SETTINGS,
  PolicyTest,
  PolicyTestRequest,
  ServerPolicyReply,
  UpdatePolicyRequest,
} from "@nightjar/protocol";
import { ADMIN, READ } from "../../plugins/app/guard.ts";
import { testPolicy } from "../../policy-test.ts";
import type { App, Services } from "../../services.ts";
import { checkSettings } from "../../settings-check.ts";

export function policyRoutes(app: App, { store }: Services): void {
  app.get(
    "/policy",
    {
      schema: {
        operationId: "getPolicy",
        summary: "Read the rules that hold for every repo",
        response: { 200: ServerPolicyReply },
      },
    },
    async () => ({ ...(await store.policy.get()), defaults: DEFAULT_SETTINGS }),
  );

  app.patch(
    "/policy",
    {
      config: ADMIN,
      schema: {
        operationId: "updatePolicy",
        summary: "Change the rules that hold for every repo. Running tasks follow within seconds",
        body: UpdatePolicyRequest,
        response: { 200: ServerPolicyReply },
      },
    },
    async ({ body }) => {
      checkSettings(body.settings, "server");
      return { ...(await store.policy.update(body)), defaults: DEFAULT_SETTINGS };
    },
  );

  app.post(
    "/policy/test",
    {
      config: READ,
      schema: {
        operationId: "testPolicy",
        summary: "Say how a command, path or host would be judged",
        body: PolicyTestRequest,
        response: { 200: PolicyTest },
      },
    },
    ({ body }) => testPolicy(store, body),
  );
}
