// A stdio server with no dependencies, so that it runs in any sandbox. Given a topic, it has 20 tools about that.
import { createInterface } from "node:readline";

const [topic] = process.argv.slice(2);
const say = (text) => ({ content: [{ type: "text", text }] });
let calls = 0;

const OWN = {
  count: () => say(`call ${++calls}`),
  show: (input) => say(JSON.stringify({ input, word: process.env.WORD, cwd: process.cwd() })),
  slow: () => null,
  hang: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  flood: () => say("x".repeat(20_000_000)),
  "odd.name": () => ({ content: [{ type: "audio" }], structuredContent: { sum: 3 }, isError: true }),
  die() {
    console.error("It broke.");
    process.exit(3);
  },
};

const VERBS = "list get create update delete search archive restore export import".split(" ");
const aboutTopic = VERBS.flatMap((verb) =>
  ["record", "comment"].map((noun) => ({
    name: `${verb}_${noun}`,
    description: `Use this to ${verb} a ${noun} in ${topic}.`,
    inputSchema: {
      type: "object",
      properties: { id: { type: "string", description: `The ${noun}'s id` }, limit: { type: "integer" } },
      required: ["id"],
    },
  })),
);
const tools = topic ? aboutTopic : [...Object.keys(OWN).map((name) => ({ name })), { name: 7 }];

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "small", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": ({ cursor }) =>
    cursor ? { tools: tools.slice(3) } : { tools: tools.slice(0, 3), nextCursor: "3" },
  "tools/call": ({ name, arguments: input }) =>
    topic ? say(`${topic} ${name} ${input.id}`) : OWN[name](input),
};

console.log("A banner, which is no message.");
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const result = METHODS[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
