/** As rustfmt lays it out: the module's own braces are the only ones at the start of a line. */
const TEST_MODULE = /^#\[cfg\(test\)\]\n(?:#\[.*\n)*(?:pub\S* )?mod \w+ \{\n(?:.*\n)*?\}$/gm;

/** Mixtures of a Rust file, which keeps its unit tests beside the code. */
export interface InlineTests {
  /** The changed code with the base's tests. Null when the base had none. */
  withBaseTests: string | null;
  /** The base's code with the changed tests. Null when it has none, or the code is the same. */
  withNewTests: string | null;
}

function split(text: string): { code: string; tests: string } {
  return { code: text.replace(TEST_MODULE, ""), tests: text.match(TEST_MODULE)?.join("\n\n") ?? "" };
}

/** Null when its tests are the same. */
export function inlineTestsOf(before: string, after: string): InlineTests | null {
  const [base, change] = [split(before), split(after)];
  if (base.tests === change.tests) return null;
  return {
    withBaseTests: base.tests ? `${change.code}\n${base.tests}\n` : null,
    withNewTests:
      change.tests && base.code.trim() !== change.code.trim() ? `${base.code}\n${change.tests}\n` : null,
  };
}
