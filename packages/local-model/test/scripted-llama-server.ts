/** Stands in for llama-server, which cannot start without a real model. The model's file says how to behave. */
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

const flag = (name: string): string => process.argv[process.argv.indexOf(name) + 1] ?? "";
const model = readFileSync(flag("--model"), "utf8");
writeFileSync(
  process.env.STARTED_FILE ?? "",
  JSON.stringify({ pid: process.pid, flags: process.argv.slice(2) }),
);

let loadingPolls = model.includes("never loads") ? Number.POSITIVE_INFINITY : 1;
if (model.includes("damaged")) {
  console.error("error loading model: tensor data is not within the file bounds");
  process.exitCode = 1;
} else {
  createServer((request, response) => {
    if (loadingPolls-- > 0) response.writeHead(503).end();
    else if (request.headers.authorization !== `Bearer ${process.env.LLAMA_API_KEY}`)
      response.writeHead(401).end();
    else response.end(JSON.stringify({ default_generation_settings: { n_ctx: 8192 } }));
  }).listen(Number(flag("--port")), flag("--host"));
}
