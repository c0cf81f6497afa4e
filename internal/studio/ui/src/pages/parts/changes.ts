/** What makes one list of another, or undefined if they have the same entries. */
export function listChange(from: readonly string[], to: readonly string[]) {
  const [had, has] = [new Set(from), new Set(to)];
  const change = { add: to.filter((entry) => !had.has(entry)), remove: from.filter((entry) => !has.has(entry)) };
  return change.add.length + change.remove.length > 0 ? change : undefined;
}

/** The parts of `to` that differ from `from`, at any depth, or undefined if none does. It is not for lists. */
export function difference<T>(from: T | undefined, to: T): T | undefined {
  if (typeof to !== "object" || to === null) return from === to ? undefined : to;
  const parts = Object.entries(to)
    .map(([key, part]) => [key, difference(from?.[key as keyof T], part)])
    .filter(([, part]) => part !== undefined);
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}
