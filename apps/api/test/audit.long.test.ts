import { NightjarClient } from "@nightjar/sdk";
import { expect, test, vi } from "vitest";
import { AREAS } from "./areas/index.ts";
import { COMMAND, createInstallation, parkOn, readOperations, TOKEN } from "./harness.ts";

/** They store nothing or only an upload, or have their entries under other names. */
const NO_ENTRY_OF_THEIR_OWN =
  /^(test|preview|(readLink|readSlackOffer|createUpload|deleteUpload|decideMany|receiveSlack|removeSlackLink)$)/;

test("each change in the areas' tours is in the audit log, and no secret that a reply held", async () => {
  await using installation = await createInstallation();
  const api = await installation.addApi();
  const operations = await readOperations(api);
  const changed = new Set<string>();
  const secrets: string[] = [];
  const realFetch = fetch;
  using _spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, request = {}) => {
    const response = await realFetch(url, request);
    const asked = `${request.method} ${new URL(response.url).pathname}`;
    const operation = operations.find(({ route }) =>
      new RegExp(`^${route.replaceAll(/\{\w+\}/g, "[^/]+")}$`).test(asked),
    );
    if (!operation || !response.ok || request.method === "GET") return response;
    changed.add(operation.operationId);
    const exchanged = `${request.body} ${await response.clone().text()}`;
    for (const [, secret = ""] of exchanged.matchAll(
      /"(?:secret|link|token|password|auth|endpoint)":"([^"]{10,})"/g,
    ))
      secrets.push(secret);
    return response;
  });
  const client = new NightjarClient({ baseUrl: api.url, token: TOKEN });
  for (const { tour } of AREAS) await tour({ api, ...(await parkOn(api, COMMAND)) }, client);

  const { actions } = await client.insights.auditFilters();
  expect([...changed].filter((id) => !actions.includes(id) && !NO_ENTRY_OF_THEIR_OWN.test(id))).toEqual([]);
  const exported = await (await client.insights.exportAudit({ format: "jsonl" })).text();
  expect([changed.size, secrets.length]).not.toContain(0);
  expect(secrets.filter((secret) => exported.includes(secret))).toEqual([]);
});
