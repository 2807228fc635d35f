// Runs the command beside a scripted model, in whatever network namespace this is started in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { startModelServer } from "@nightjar/testing/model-server";
import { call, modelVariables, scriptOf } from "./model.ts";

process.stderr.write(`Interfaces: ${Object.keys(networkInterfaces())}\n`);
const model = await startModelServer(
  scriptOf({ "Add a file": [call("Bash", { command: "echo new > new.txt" })] }),
);
const env = { ...process.env, ...modelVariables(model) };
const [code] = await once(spawn(process.execPath, process.argv.slice(2), { env, stdio: "inherit" }), "exit");
process.exit(code);
