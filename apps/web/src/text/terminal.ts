import Anser from "anser";

export interface StyledText {
  text: string;
  /** One of the eight basic colours, by name. */
  colour: string | undefined;
  bold: boolean;
}

/** A progress bar redraws its line after a carriage return. Only the last drawing is kept. */
function lastDrawing(line: string): string {
  return line.split("\r").findLast((drawing) => drawing !== "") ?? "";
}

/** A command's output as styled runs, with its escape sequences and control characters taken out. */
export function styleOutput(output: string): StyledText[] {
  const drawn = output.trimEnd().split("\n").map(lastDrawing).join("\n");
  const runs = Anser.ansiToJson(drawn, { use_classes: true, remove_empty: true, hyperlinks: true });
  return runs.map(({ content, fg, decorations }) => ({
    text: content.replace(/(?![\t\n])\p{Cc}/gu, ""),
    colour: fg?.split("-").at(-1),
    bold: decorations.includes("bold"),
  }));
}
