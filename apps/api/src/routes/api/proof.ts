import { Proof } from "@nightjar/protocol";
import type { App, Services } from "../../services.ts";
import { ById } from "./schemas.ts";

export function proofRoutes(app: App, { store }: Services): void {
  app.get(
    "/tasks/:id/proof",
    {
      schema: {
        operationId: "getProof",
        summary: "Read what the service found when it checked a task's latest commit",
        params: ById,
        response: { 200: Proof },
      },
    },
    ({ params }) => store.proofs.get(params.id),
  );
}
