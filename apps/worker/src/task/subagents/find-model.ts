/** By its name, else by its id, else by a word of its id, such as `haiku`. */
export function findModel(saved: readonly { name: string }[], named: string): string | undefined {
  const wanted = named.toLowerCase();
  const idOf = (name: string): string => name.slice(name.indexOf("/") + 1).toLowerCase();
  const names = saved.map(({ name }) => name);
  return (
    names.find((name) => name === named) ??
    names.find((name) => idOf(name) === wanted) ??
    names.find((name) =>
      idOf(name)
        .split(/[^\da-z]+/)
        .includes(wanted),
    )
  );
}
