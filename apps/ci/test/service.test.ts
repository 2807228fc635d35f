import { createServer } from "node:http";
import { listen } from "@nightjar/testing/network";
import { expect, test } from "vitest";
import { Service } from "../src/service.js";

test("a redirect is not followed, and says where it leads", async () => {
  const location = "https://nightjar.example.test/api/v1/repos";
  using site = await listen(createServer((_, response) => response.writeHead(308, { location }).end()));
  const server = { url: `http://127.0.0.1:${site.port}`, token: "secret" };
  const service = new Service(server, new AbortController().signal, () => {});
  await expect(service.findRepo("shop")).rejects.toThrow("redirects to https://nightjar.example.test.");
});
