const CUT_NOTICE = "\n\n*The rest is cut: it is over this forge's size limit.*";
const FENCE = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)$/;

function openFence(lines: string[]): string | null {
  let open: string | null = null;
  for (const line of lines) {
    const [, fence, rest = ""] = FENCE.exec(line) ?? [];
    if (fence && !open) open = fence;
    else if (fence && open && fence.startsWith(open) && rest.trim() === "") open = null;
  }
  return open;
}

/** Cuts between lines: half a code span would turn its contents back into Markdown. */
export function fitBody(body: string, maxChars: number): string {
  if (body.length <= maxChars) return body;
  const lines = body.slice(0, maxChars - CUT_NOTICE.length).split("\n");
  for (;;) {
    lines.pop();
    const fence = openFence(lines);
    const fitted = (fence ? [...lines, fence] : lines).join("\n") + CUT_NOTICE;
    if (fitted.length <= maxChars) return fitted;
  }
}
