export const CONDITIONS = ['good', 'worn', 'unsafe'] as const;

export type Condition = (typeof CONDITIONS)[number];

/** What a user types into a report. */
export interface Fields {
  site: string;
  condition: Condition;
  notes: string;
}

export interface Report extends Fields {
  /** The device chooses it, so edits and photos can refer to a report before the server has it. */
  id: string;
  inspectedAt: string;
  /** It goes up with each edit, but not with a photo. */
  version: number;
  photoIds: string[];
}

export const etagOf = (version: number): string => `"${version}"`;

/** Versions only go up and photos are only added, so two copies of a report can always be ordered. */
export function newerOf(known: Report | undefined, other: Report): Report {
  if (!known) return other;
  return known.version > other.version || known.photoIds.length > other.photoIds.length ? known : other;
}
