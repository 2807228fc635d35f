import { queryOnce } from "@nightjar/postgres";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { createTestDatabase } from "../src/database.ts";
import { hasRedis, startRedis } from "../src/redis.ts";
import { requires } from "../src/requirements.ts";

test("test databases are apart from each other, and gone once dropped", async () => {
  const [first, second] = await Promise.all([createTestDatabase(), createTestDatabase()]);
  onTestFinished(() => second.drop());
  await queryOnce(first.url, "CREATE TABLE notes ()");
  await expect(queryOnce(second.url, "TABLE notes")).rejects.toThrow("does not exist");
  await first.drop();
  await expect(queryOnce(first.url, "TABLE notes")).rejects.toThrow("Cannot connect");
});

test.runIf(requires("Redis", hasRedis))("Redis comes back empty on the same address", async () => {
  const redis = await startRedis();
  const client = new Redis(redis.url).on("error", () => {});
  onTestFinished(async () => {
    client.disconnect();
    await redis.stop();
  });
  await client.set("note", "lost");
  await redis.stop();
  await redis.start();
  expect(await client.get("note")).toBeNull();
});

test("a missing requirement fails CI", () => {
  vi.stubEnv("CI", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(() => requires("a telescope", false)).toThrow("a telescope");
});
