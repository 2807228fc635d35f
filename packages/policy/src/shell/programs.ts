import { Spelling } from "./command-pattern.ts";
import { literalWord } from "./word.ts";

const BUILTINS = new Set(
  `. : [ [[ alias bg break builtin caller cd command continue declare dirs disown echo eval exec exit export
  false fg getopts hash help jobs kill let local mapfile popd printf pushd pwd read readarray readonly return
  set shift shopt source test time times trap true type typeset ulimit umask unalias unset wait`.split(/\s+/),
);

export function isBuiltin({ words: [name] }: Spelling): boolean {
  return BUILTINS.has(name?.shape ?? "");
}

/** `/usr/bin/git` is `git`, but `./git` could be anything. */
export function withoutSystemFolder({ words: [name, ...args] }: Spelling): Spelling {
  const program = /^(?:\/usr(?:\/local)?)?\/s?bin\/([^/]+)$/.exec(name?.shape ?? "")?.[1];
  return new Spelling(
    name === undefined ? [] : [program === undefined ? name : literalWord(program), ...args],
  );
}
