import type { TerminalAddress, TerminalSize } from "@nightjar/protocol";
import type { Connection, ConnectionListener, Following } from "./socket.ts";
import { type OnOutput, TerminalPage } from "./terminal-page.ts";

export interface TerminalListener extends ConnectionListener {
  /** In order and without repeats. A replay was printed before this attached, so its queries need no answer. */
  onOutput: OnOutput;
}

/** A terminal, across reconnects. */
export class AttachedTerminal implements Following {
  readonly #connection: Connection;
  readonly #page: TerminalPage;

  constructor(connection: Connection, address: TerminalAddress, { onOutput }: TerminalListener) {
    const { socket } = connection;
    this.#connection = connection;
    this.#page = new TerminalPage(address.terminalId, onOutput, (input) => {
      if (socket.connected) socket.emit("terminalInput", input);
    });
    socket.on("terminalFrame", (frame) => this.#page.receive(frame));
    socket.on("connect", () =>
      socket.emit("attachTerminal", address, (reply) => {
        if (!reply.ok) return connection.refused(reply.message);
        connection.report("live");
        this.#page.greet();
      }),
    );
  }

  /** Arrives in order and once. */
  write(text: string): void {
    this.#page.write(text);
  }

  resize(size: TerminalSize): void {
    this.#page.resize(size);
  }

  /** The terminal stays open for a minute, for another page to attach. */
  close(): void {
    this.#connection.close();
  }
}
