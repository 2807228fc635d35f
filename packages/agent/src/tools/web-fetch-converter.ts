// The entry point of the thread that turns one page's HTML into text.
import { parentPort, workerData } from "node:worker_threads";
import { convert } from "html-to-text";

/** The converter recurses, so deeper markup would overflow its stack. */
const MAX_DEPTH = 500;
const SKIPPED = ["img", "svg", "template", "script", "style"];
const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];

const { html, url } = workerData as { html: string; url: string };

function wholeAddress(href: string): string {
  if (href.startsWith("#")) return href;
  const address = URL.parse(href, url);
  return address?.protocol.startsWith("http") ? address.href : "";
}

const text = convert(html, {
  wordwrap: false,
  limits: { maxDepth: MAX_DEPTH },
  selectors: [
    { selector: "a", options: { hideLinkHrefIfSameAsText: true, pathRewrite: wholeAddress } },
    { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ...["dt", "dd"].map((selector) => ({ selector, format: "block" })),
    ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
    ...SKIPPED.map((selector) => ({ selector, format: "skip" })),
  ],
});
parentPort?.postMessage(text);
