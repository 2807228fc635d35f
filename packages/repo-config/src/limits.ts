const MIB = 1024 * 1024;

export const CONFIG_LIMITS = {
  fileBytes: MIB,
  /** Of all that is read from one repo, or from one plugin. A file counts each time that it is used. */
  totalBytes: 32 * MIB,
  /** In one folder of skills, commands, rules or agents, and all below it. */
  listedFiles: 5000,
  /** Folders with instructions or skills of their own. */
  nestedFolders: 1000,
  linkHops: 20,
  /** Linux follows no longer path. */
  pathChars: 4096,
  importHops: 4,
  importsPerFile: 100,
  /** What a briefing holds of all instructions, even for a model with room for more. */
  instructionChars: 100_000,
  frontMatterChars: 32_000,
  descriptionChars: 1536,
  nameChars: 128,
  globs: 100,
  inlineCommands: 20,
  pluginFiles: 2000,
  pluginBytes: 20 * MIB,
} as const;

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
