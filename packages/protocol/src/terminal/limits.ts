const KIB = 1024;

/** Text is measured in UTF-16 units. */
export const TERMINAL_LIMITS = {
  /** With no key pressed. */
  idleMinutes: 30,
  totalMinutes: 240,
  /** With no page attached, which leaves the time for a reload. */
  awaySeconds: 60,
  /** Between checkpoints, and between parts of the transcript. */
  saveSeconds: 15,
  /** What a page that attaches is shown again. */
  screenUnits: 128 * KIB,
  /** Output goes to pages at this rate, after a burst. What cannot keep up is skipped. */
  unitsPerSecond: 64 * KIB,
  burstUnits: 256 * KIB,
  /** In one message, which has to fit a Postgres notification at six bytes a unit. */
  inputUnits: 1000,
  inputsPerSecond: 200,
  transcriptPartUnits: 16 * KIB,
  /** Past this, each part keeps only `transcriptStubUnits`. */
  transcriptUnits: 512 * KIB,
  transcriptStubUnits: 400,
  listedPaths: 100,
} as const;
