import { paragraphs } from "@nightjar/forges/text";
import { counted, FLAG_WORDS, type Flag, type Proof, VERDICT_WORDS, type Verdict } from "@nightjar/protocol";
import { checksNotRun, checksTable, commandsAndOutput, type Detail, testLists } from "./body-checks.ts";
import { agentsWords, bullets, code, folded, line } from "./markdown.ts";

export interface BodyFacts {
  /** The issue that started the task. */
  issue: number | null;
  taskUrl: string;
  maxChars: number;
}

const HEADLINE_CHARS = 1000;
const LATER_SUMMARIES = 3;
/** Tried in order until the body fits. Whole parts shrink, since a cut could leave a block open. */
const DETAILS: Detail[] = [
  { outputChars: 4000, listItems: 50, summaryChars: 8000 },
  { outputChars: 1000, listItems: 20, summaryChars: 4000 },
  { outputChars: 300, listItems: 10, summaryChars: 2000 },
  { outputChars: 0, listItems: 3, summaryChars: 1000 },
];
const SHORTENED = "_Shortened to fit. The task has all of it._";

const VERDICT_SIGNS: Record<Verdict, string> = {
  verified: "✅",
  noNewFailures: "☑️",
  review: "⚠️",
  failing: "❌",
  unchecked: "⚪",
  noChange: "⚪",
};

function short(commit: string): string {
  return `\`${commit.slice(0, 10)}\``;
}

function verdictOf({ verdict, headline, commit, baseCommit, movedTo, pushed }: Proof): string {
  if (!verdict || !commit || !pushed) {
    const why = movedTo
      ? `Someone else has pushed ${short(movedTo)}, so any earlier verdict is stale.`
      : "The task has no proof of this branch's tip.";
    return paragraphs(`## ${VERDICT_SIGNS.unchecked} ${VERDICT_WORDS.unchecked}`, why);
  }
  const words = VERDICT_WORDS[verdict];
  const subject = `${short(commit)}${baseCommit ? `, against the base ${short(baseCommit)}` : ""}`;
  if (!movedTo) {
    const source = `This is Nightjar's own finding on commit ${subject}. It does not rest on the agent's word.`;
    return paragraphs(`## ${VERDICT_SIGNS[verdict]} ${words}`, line(headline, HEADLINE_CHARS), source);
  }
  return paragraphs(
    "## ⚠️ Stale verdict",
    `**Someone else has pushed, and the branch's tip ${short(movedTo)} is not checked.** ` +
      `All that follows is about commit ${subject}.`,
    `Its verdict was **${words}**. ${line(headline, HEADLINE_CHARS)}`,
    "“Update from base” in Nightjar proves the tip.",
  );
}

function costOf({ usd, knownUsd }: Proof["usage"]): string {
  if (usd !== null) return usd > 0 && usd < 0.01 ? "Cost under \\$0.01" : `Cost \\$${usd.toFixed(2)}`;
  return knownUsd > 0 ? `Cost at least \\$${knownUsd.toFixed(2)}` : "Cost unknown";
}

function factsOf({ usage, repairRounds }: Proof, { issue, taskUrl }: BodyFacts): string {
  return [
    ...(issue === null ? [] : [`Started from #${issue}`]),
    `[Open the task in Nightjar](${taskUrl})`,
    costOf(usage),
    ...(repairRounds > 0 ? [`${counted(repairRounds, "round")} of repair`] : []),
  ].join(" · ");
}

function remarksOf({ reproduces, setupRanAgain }: Proof): string {
  return [
    reproduces === true && "The change's tests fail without the rest of it.",
    reproduces === false && "The change's tests also pass without the rest of it.",
    setupRanAgain && "Setup ran again, since it reads or builds what changed.",
  ]
    .filter(Boolean)
    .join(" ");
}

function describeFlag({ kind, path, line: number, text }: Flag): string {
  return `${FLAG_WORDS[kind]}: ${code(number ? `${path}:${number}` : path)}${text ? `, ${code(text)}` : ""}`;
}

/** The first turn's says what the change is for, so it stays beside the latest. */
function accountOf({ agentSummary, earlierSummaries }: Proof, { summaryChars }: Detail): string | null {
  const all = [...earlierSummaries, agentSummary ?? ""].filter((text) => text.trim() !== "");
  const shown = all.filter((_, index) => index === 0 || index >= all.length - LATER_SUMMARIES);
  if (shown.length === 0) return null;
  return paragraphs(
    "### The agent's own account",
    "_The model wrote this. It is not evidence._",
    shown.map((text) => agentsWords(text, Math.floor(summaryChars / shown.length))).join("\n\n_Then:_\n\n"),
  );
}

function sections(proof: Proof, detail: Detail): (string | null)[] {
  const { checks, flags, flagCount, hosts, hiddenFiles, refusedCalls, approvals } = proof;
  const list = (style: typeof folded, title: string, items: string[], count = items.length): string | null =>
    count === 0 ? null : style(`${title} (${count})`, bullets(items, detail.listItems, count));
  const shown: typeof folded = (title, content) => paragraphs(`**${title}**`, content);
  const hostsThat = (allowed: boolean): string[] =>
    hosts.filter((each) => each.allowed === allowed).map(({ host, port }) => code(`${host}:${port}`));
  const decisions = approvals.map(({ decision, expired, by, subject }) => {
    const outcome = `${decision === "allow" ? "Allowed" : "Denied"} by ${line(by.name)}`;
    return `${expired ? "Expired" : outcome}: ${code(subject)}`;
  });
  return [
    checksTable(checks),
    remarksOf(proof),
    list(shown, "Look at these in the diff", flags.map(describeFlag), flagCount),
    ...testLists(checks, detail),
    commandsAndOutput(checks, detail),
    list(shown, "Blocked or not run", [
      ...checksNotRun(checks),
      ...hostsThat(false).map((host) => `Blocked host: ${host}`),
      ...refusedCalls.map(({ tool, reason }) => `Refused call of ${code(tool)}: ${code(reason)}`),
    ]),
    list(
      folded,
      "Files hidden from the agent and the checks",
      hiddenFiles.paths.map(code),
      hiddenFiles.count,
    ),
    list(folded, "Hosts contacted", hostsThat(true)) ?? "The task contacted no host.",
    list(folded, "Approvals", decisions),
    accountOf(proof, detail),
  ];
}

/** The verdict comes first and always stays. Only our own words reach the forge without being defused. */
export function pullRequestBody(proof: Proof, facts: BodyFacts): string {
  const head = paragraphs(verdictOf(proof), factsOf(proof, facts));
  if (!proof.pushed) return head;
  const bodies = DETAILS.values().map((detail, index) =>
    paragraphs(head, index > 0 && SHORTENED, ...sections(proof, detail)),
  );
  const withTable = paragraphs(head, SHORTENED, checksTable(proof.checks));
  const fits = (body: string): boolean => body.length <= facts.maxChars;
  return bodies.find(fits) ?? (fits(withTable) ? withTable : paragraphs(head, SHORTENED));
}
