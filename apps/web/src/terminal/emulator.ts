import type { TerminalAddress } from "@nightjar/protocol";
import type { ConnectionListener } from "@nightjar/sdk";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { api } from "../lib/api.ts";

const FONT_SIZE = 13;
/** Dark in both themes, which is what programs choose their colours for. */
const THEME = {
  background: "#121119",
  foreground: "#eceaf4",
  cursor: "#b0a3f7",
  selectionBackground: "#4a4470",
};

export interface Emulator {
  press(keys: string): void;
  /** Not always on, since xterm then takes no text from emoji pickers and some phones' keyboards. */
  suitScreenReader(isOn: boolean): void;
  close(): void;
}

/** Shows a terminal in `element`, at its size. This module is large, so it is loaded only when one is needed. */
export async function showTerminal(
  element: HTMLElement,
  address: TerminalAddress,
  listener: ConnectionListener,
): Promise<Emulator> {
  const { fontFamily } = getComputedStyle(element);
  // Cells are measured once, and must not be those of a fallback font.
  await document.fonts.load(`${FONT_SIZE}px ${fontFamily}`);
  const terminal = new Terminal({
    ...{ fontFamily, fontSize: FONT_SIZE, theme: THEME },
    minimumContrastRatio: 4.5,
    scrollback: 5000,
    // The sandbox's output must not be able to offer links under false names.
    linkHandler: { activate: () => {} },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(element);
  // The keyboard's way out, since Tab and Escape are the shell's.
  terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => !(key === "Tab" && shiftKey));

  let replaying = 0;
  const attached = api.terminal.attach(address, {
    ...listener,
    onOutput(text, isReplay) {
      if (!isReplay) return terminal.write(text);
      replaying += 1;
      terminal.write(text, () => replaying--);
    },
  });
  // The answers to old queries would be typed into whatever runs now.
  terminal.onData((text) => (replaying > 0 && text.startsWith("\x1b")) || attached.write(text));
  function resize(): void {
    fit.fit();
    attached.resize({ columns: terminal.cols, rows: terminal.rows });
  }
  resize();
  const observer = new ResizeObserver(resize);
  observer.observe(element);
  terminal.focus();
  return {
    press(keys: string): void {
      terminal.input(keys);
      terminal.focus();
    },
    suitScreenReader(isOn: boolean): void {
      terminal.options.screenReaderMode = isOn;
    },
    close(): void {
      observer.disconnect();
      attached.close();
      terminal.dispose();
    },
  };
}
