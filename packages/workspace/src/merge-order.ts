/** Past this many steps the search only drops the branch with the most conflicts, again and again. */
const MAX_STEPS = 2000;

export interface Candidate {
  taskId: string;
  parentId: string | null;
  isReady: boolean;
}

/** More branches always win. Of as many, more ready ones do. */
function worth(kept: Candidate[]): number {
  return kept.length + kept.filter(({ isReady }) => isReady).length / (kept.length + 1);
}

/** Parents come first, so one pass also drops all that is stacked on what is dropped. */
function without(candidates: Candidate[], dropped: Candidate[]): Candidate[] {
  const ids = new Set<string | null>(dropped.map(({ taskId }) => taskId));
  for (const { taskId, parentId } of candidates) if (ids.has(parentId)) ids.add(taskId);
  return candidates.filter(({ taskId }) => !ids.has(taskId));
}

/** The most branches of which no two conflict and none lacks its parent, in their order, which has parents first. */
export function mostThatFit<Each extends Candidate>(candidates: Each[], conflicts: string[][]): Each[] {
  const pairs = new Set(conflicts.flatMap(([a, b]) => [`${a} ${b}`, `${b} ${a}`]));
  const clash = (a: Candidate, b: Candidate): boolean => pairs.has(`${a.taskId} ${b.taskId}`);
  const areLinked = (a: Candidate, b: Candidate): boolean =>
    clash(a, b) || a.parentId === b.taskId || b.parentId === a.taskId;
  let steps = 0;

  function best(open: Candidate[]): Candidate[] {
    if (open.length < 2) return open;
    const linked = new Set(open.slice(0, 1));
    for (const each of linked) for (const other of open) if (areLinked(each, other)) linked.add(other);
    if (linked.size < open.length)
      return [true, false].flatMap((isIn) => best(open.filter((each) => linked.has(each) === isIn)));
    const [worst, rivals] = open
      .map((each) => [each, open.filter((other) => clash(each, other))] as const)
      .reduce((most, next) => (next[1].length >= most[1].length ? next : most));
    if (rivals.length === 0) return open;
    const lacking = best(without(open, [worst]));
    if (++steps > MAX_STEPS) return lacking;
    const holding = best(without(open, rivals));
    return worth(holding) > worth(lacking) ? holding : lacking;
  }

  const kept = new Set(best(candidates));
  return candidates.filter((each) => kept.has(each));
}
