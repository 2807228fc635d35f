import axe from "axe-core";
import type { Page } from "playwright-core";

/** The page and its panes scroll apart, so each is measured. */
function sidewaysScrollers(page: Page): Promise<string[]> {
  return page.evaluate(() =>
    [...document.querySelectorAll("html, body *:not(input, textarea)")]
      .filter((box) => box.tagName === "HTML" || /auto|scroll/.test(getComputedStyle(box).overflowX))
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => `${box.tagName} ${box.className}`),
  );
}

async function accessibilityFaults(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    'axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"], resultTypes: ["violations"], preload: false })',
  );
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

export async function pageFaults(page: Page): Promise<string[]> {
  return [...(await sidewaysScrollers(page)), ...(await accessibilityFaults(page))];
}
