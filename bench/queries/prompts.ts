import type { Dice } from "./company.ts";

export const COMMON_WORD = "fix";
/** In one prompt of 5,000. */
export const RARE_WORD = "heisenbug";
/** In a third of the prompts of the first half year, and in none since. */
export const BYGONE_WORD = "webpack";
export const ABSENT_WORD = "zeppelin";

const VERBS = [
  "Fix",
  "Add",
  "Update",
  "Remove",
  "Refactor",
  "Document",
  "Test",
  "Speed up",
  "Rename",
  "Translate",
];
const THINGS = [
  ...[
    "the retry logic",
    "rounding",
    "pagination",
    "the date parser",
    "error messages",
    "the cache",
    "logging",
  ],
  ...["input validation", "the flaky test", "rate limits", "the CSV import", "time zones", "the empty state"],
];
const PLACES = [
  "checkout",
  "the cart",
  "invoices",
  "sign-in",
  "search",
  "refunds",
  "exports",
  "the profile page",
];
const SENTENCES = [
  "Keep the public interface as it is.",
  "Add a regression test that fails without the change.",
  "Customers have reported this several times since the last release.",
  "Follow the manner of the neighbouring modules.",
  "Do not upgrade any dependency.",
  "Explain the cause in the pull request.",
  "The staging logs show a timeout after thirty seconds.",
];

export function makePrompt(dice: Dice, number: number, isOld: boolean): { title: string; prompt: string } {
  const title = `${dice.skewed(VERBS)} ${dice.skewed(THINGS)} in ${dice.skewed(PLACES)}`;
  const details = [
    `See ticket ${10_000 + number} and src/module${dice.below(3000)}.ts.`,
    ...SENTENCES.filter(() => dice.next() < 0.35),
    number % 5000 === 7 ? `It is a ${RARE_WORD}.` : "",
    isOld && dice.next() < 1 / 3 ? `It is built with ${BYGONE_WORD}.` : "",
  ];
  return { title, prompt: `${title}\n${details.join(" ").trim()}` };
}
