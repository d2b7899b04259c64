/** The present name of each operation, by each name that it had. Throws if a name could mean two operations. */
export function renamesOf(
  entries: readonly { readonly id: string; readonly formerly?: readonly string[] }[],
): ReadonlyMap<string, string> {
  const renames = new Map<string, string>();
  for (const { id, formerly = [] } of entries) {
    for (const name of formerly) {
      const rival = renames.get(name);
      if (rival !== undefined) throw new Error(`${rival} and ${id} both have ${name} in formerly. Leave it in one.`);
      if (entries.some((entry) => entry.id === name))
        throw new Error(
          `The operation ${id} has ${name} in formerly, but that is still served. Remove one of the two.`,
        );
      renames.set(name, id);
    }
  }
  return renames;
}
