import { join } from "node:path";
import { ask, runStep } from "./processes.js";
import { ROOT } from "./root.js";

/** @import { Machine } from "./machine.js" */
/** @import { Program } from "./programs.js" */

const MANAGERS = /** @type {const} */ ([
  { key: "apt", program: "apt-get", needsRoot: true, install: ["sh", join(ROOT, "scripts/apt-install.sh")] },
  { key: "dnf", program: "dnf", needsRoot: true, install: ["dnf", "install", "--assumeyes"] },
  { key: "brew", program: "brew", needsRoot: false, install: ["brew", "install"] },
]);

/**
 * @typedef {object} Offer
 * @property {Program[]} programs Those that the package manager has.
 * @property {boolean} needsSudo
 * @property {string[]} command
 * @property {string} byHand
 */

/**
 * @param {Program[]} wanted
 * @param {Machine} machine
 * @returns {Offer | null}
 */
function offerFor(wanted, machine) {
  const manager = MANAGERS.find(({ program }) => machine.has(program));
  const programs = wanted.filter((program) => manager && program[manager.key]);
  if (!manager || programs.length === 0) return null;
  const packages = programs.flatMap((program) => program[manager.key]?.split(" ") ?? []);
  const needsSudo = manager.needsRoot && !machine.isRoot;
  const sudo = needsSudo ? ["sudo"] : [];
  return {
    programs,
    needsSudo,
    command: [...sudo, ...manager.install, ...packages],
    byHand: [...sudo, manager.program, "install", ...packages].join(" "),
  };
}

/**
 * @param {Program[]} programs
 * @returns {string}
 */
function titlesOf(programs) {
  return new Intl.ListFormat("en-GB").format(programs.map(({ title }) => title));
}

/**
 * At once as root, after a question otherwise, and not at all where nobody can answer.
 * @param {Program[]} wanted
 * @param {Machine} machine
 * @returns {Promise<void>}
 */
export async function installFromSystem(wanted, machine) {
  const offer = offerFor(wanted, machine);
  if (!offer) return;
  const titles = titlesOf(offer.programs);
  if (!machine.isRoot) {
    if (!machine.canAsk || (offer.needsSudo && !machine.has("sudo"))) return;
    if (!(await ask(`Install ${titles}, with \`${offer.byHand}\`?`))) return;
  }
  await runStep(`Installing ${titles} from the system's packages`, offer.command, {
    usesTerminal: !machine.isRoot,
  });
}

/**
 * @param {Program[]} missing
 * @param {Machine} machine
 * @returns {string}
 */
export function adviceFor(missing, machine) {
  const offer = offerFor(missing, machine);
  const others = missing.filter((program) => !offer?.programs.includes(program));
  const sentences = offer ? [`To install ${titlesOf(offer.programs)}, run: ${offer.byHand}`] : [];
  if (others.length > 0) sentences.push(`Install ${titlesOf(others)}.`);
  if (missing.length > 0 && missing.every(({ conda }) => conda) && !machine.has("micromamba")) {
    sentences.push("Or put micromamba on PATH, and that is done for you without root.");
  }
  return sentences.join("\n");
}
