const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
/**
 * An option that was missed would start a task in the wrong repo or mode, so one may be written as code, or with a
 * space after its colon. Only `model: ` is left alone, since that is how many a prompt begins.
 */
const OPTION = /^`?(repo|mode|model(?!: )): ?(?:["“]([^"“”\n]+)["”]|([^\s`]+))`?(?:\s+|$)/i;

export interface Command {
  repo?: string;
  mode?: string;
  model?: string;
  prompt: string;
}

/** What stands between `<` and `>`: a person, a channel, a special word or a link, with or without a label. */
function markupInWords(target: string, label?: string): string {
  const [sigil = "", name] = [target[0], target.slice(1)];
  if (sigil === "@" || sigil === "#") return sigil + (label || name);
  if (sigil === "!") return label || `@${name}`;
  if (!label) return target;
  // Slack makes a link of whatever looks like a host, such as the file `setup.py`.
  return [label, `http://${label}`, `mailto:${label}`, `tel:${label}`].includes(target)
    ? label
    : `${label} (${target})`;
}

/** A message as its writer typed it, less the mention of the bot. */
export function plainText(text: string, botUserId: string): string {
  return text
    .replaceAll(/<([^<>|]*)(?:\|([^<>]*))?>([:,]? ?)/g, (_all, target: string, label, after: string) =>
      target === `@${botUserId}` ? "" : markupInWords(target, label) + after,
    )
    .replaceAll(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}

/** Options come first, such as `repo:shop mode:plan Fix the cart`. */
export function readCommand(text: string): Command {
  const command: Command = { prompt: text };
  for (let found = OPTION.exec(text); found; found = OPTION.exec(command.prompt)) {
    const [option, name = "", quoted, bare] = found;
    command[name.toLowerCase() as keyof Command] = quoted ?? bare ?? "";
    command.prompt = command.prompt.slice(option.length);
  }
  return command;
}
