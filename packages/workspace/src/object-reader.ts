import { PassThrough } from "node:stream";
import pLimit from "p-limit";
import { streamGit } from "./git.ts";

const IDLE_MS = 60_000;

interface Session {
  input: PassThrough;
  output: AsyncGenerator<Uint8Array>;
  idle: NodeJS.Timeout;
}

/** Reads a store's objects through one git that stays, since starting it costs more than the rest of a step. */
export class ObjectReader {
  private readonly gitDir: string;
  private readonly oneAtATime = pLimit(1);
  private session: Session | null = null;

  constructor(gitDir: string) {
    this.gitDir = gitDir;
  }

  /** Null when it is missing, larger than `maxBytes`, or git has failed. */
  read(id: string, maxBytes: number): Promise<Buffer | null> {
    return this.oneAtATime(async () => {
      this.session ??= this.start();
      this.session.idle.refresh();
      const bytes = await ask(this.session, id, maxBytes).catch(() => null);
      if (!bytes) this.close();
      return bytes;
    });
  }

  /** The next read starts git again. */
  close(): void {
    clearTimeout(this.session?.idle);
    this.session?.input.end();
    this.session?.output.return(undefined).catch(() => {});
    this.session = null;
  }

  private start(): Session {
    const input = new PassThrough();
    const output = streamGit(["cat-file", "--batch"], { gitDir: this.gitDir, input, timeoutMs: 0 });
    return { input, output, idle: setTimeout(() => this.close(), IDLE_MS).unref() };
  }
}

async function ask({ input, output }: Session, id: string, maxBytes: number): Promise<Buffer | null> {
  input.write(`${id}\n`);
  let answer = Buffer.alloc(0);
  for (;;) {
    const chunk = await output.next();
    if (chunk.done) return null;
    answer = Buffer.concat([answer, chunk.value]);
    const start = answer.indexOf("\n") + 1;
    if (start === 0) continue;
    const size = Number(answer.toString("latin1", 0, start).split(" ")[2]);
    if (!(size <= maxBytes)) return null;
    if (answer.length > start + size) return answer.subarray(start, start + size);
  }
}
