/** Keeps both ends of a long text, around a note on how much is gone. */
export function clipMiddle(text: string, maxChars: number, advice = ""): string {
  if (text.length <= maxChars) return text;
  const kept = Math.floor(maxChars / 2);
  const note = `\n[… ${text.length - 2 * kept} characters left out${advice && `: ${advice}`} …]\n`;
  return (text.slice(0, kept) + note + text.slice(text.length - kept)).toWellFormed();
}
