import { clipped } from "@nightjar/protocol";
import { GitError, type Remote } from "./contract.ts";
import { readable } from "./git.ts";
import { GIT_LIMITS } from "./limits.ts";
import { OTHER_OWNER_ADVICE } from "./local-repo.ts";
import { kindOf } from "./remote-url.ts";

export const REDIRECTED = /returned error: 30\d/;

/** Lines that every such failure has, or that mislead: git asks for a name after any refused token. */
const NOISE =
  /^(To |Done$|hint:|error: failed to push some refs|fatal: could not read (Username|Password|from remote)|Please make sure you have|and the repository exists)/i;

function refusedAccess({ url, credential }: Remote): string {
  if (credential?.type === "token" && kindOf(url) === "http") {
    return "The remote refused the saved token. Replace it with one that is valid and may read and write the repo.";
  }
  if (credential?.type === "deployKey" && kindOf(url) === "ssh") {
    return "The remote refused the saved deploy key. Add its public half to the repo there, with write access.";
  }
  return "The remote refused access. Check that the repo has a token or deploy key that may read and write it.";
}

/** The first row that matches git's words explains them. */
const FAILURES: [RegExp, GitError["code"], string | typeof refusedAccess][] = [
  [
    /'refs\/heads\/nightjar' exists/,
    "rejected",
    'A branch named "nightjar" leaves no room for the task\'s branch: rename it, then retry.',
  ],
  [
    /cannot lock ref|failed to (lock|update ref)|\[rejected\]|\[remote rejected\] \((unpacker|internal server) error/i,
    "busy",
    "The remote could not update the branch just now.",
  ],
  [/\[remote rejected\]/, "rejected", "The remote refused the push: mend the cause there, then retry."],
  [/dubious ownership|unsafe repository/, "auth", OTHER_OWNER_ADVICE],
  [
    /Host key verification failed/,
    "auth",
    "The host's SSH key has changed. If that is expected, delete known_hosts in the repo's mirror folder.",
  ],
  [
    /could not read (Username|Password)|Authentication failed|returned error: 40[13]|Permission denied \(|denied to|read.only/i,
    "auth",
    refusedAccess,
  ],
  [
    REDIRECTED,
    "auth",
    "The URL redirects, and a token is sent only to the URL that it was saved for. Register the repo's current URL.",
  ],
  [
    /repository .*not found|does not appear to be a git repository/i,
    "noSuchRepo",
    "No repo was found there. Check the URL, and that the credential may see it.",
  ],
];

function shorten(words: string): string | undefined {
  const lines = words
    .split(/[\r\n]/)
    .map((line) => line.replace(/^remote:|^!\t\S+\t/, "").trim())
    .filter((line) => !NOISE.test(line));
  const text = readable(lines.join("\n").slice(0, GIT_LIMITS.messageChars));
  return clipped(text, GIT_LIMITS.detailChars) || undefined;
}

/** `words` are git's, with the credential taken out. */
export function explainFailure(words: string, remote: Remote): GitError {
  // Git's words on this one advise a change of settings that would not help.
  if (/checked out branch|currently checked out/.test(words)) {
    return new GitError(
      "rejected",
      "The task's branch is checked out in the repo: switch to another branch there, then retry.",
    );
  }
  const [, code = "unreachable", advice = "The remote could not be reached."] =
    FAILURES.find(([pattern]) => pattern.test(words)) ?? [];
  return new GitError(code, typeof advice === "string" ? advice : advice(remote), shorten(words));
}
