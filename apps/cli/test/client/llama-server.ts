// Stands in for llama-server, which cannot start without a real model.
import { createServer, request } from "node:http";
import { startModelServer } from "@nightjar/testing/model-server";
import { call, scriptOf } from "./model.ts";

const model = await startModelServer(
  scriptOf({ "Fetch it": [call("Bash", { command: 'cp "$HOME/fetched" new.txt' })] }),
);
createServer((incoming, response) => {
  const { url = "", method, headers } = incoming;
  if (method === "GET")
    return response.end(JSON.stringify({ default_generation_settings: { n_ctx: 32_000 } }));
  const onward = request(new URL(url, model.url), { method, headers }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
  );
  return incoming.pipe(onward);
}).listen(Number(process.argv[process.argv.indexOf("--port") + 1]), "127.0.0.1");
