/** The last in line, by name. A name with nobody in line has no entry. */
export type Lines = Map<string, Promise<unknown>>;

export interface Turn {
  /** Resolves when all who came earlier have left. Absent if nobody is ahead. */
  ready: Promise<unknown> | undefined;
  /** Leaves the line, whether or not the turn ever came. */
  leave(): void;
}

/** Joins the line for `name`, so that work under one name runs in order, one at a time. */
export function takeTurn(lines: Lines, name: string): Turn {
  const ready = lines.get(name);
  let leave!: () => void;
  const left = new Promise<void>((resolve) => {
    leave = resolve;
  });
  const done = Promise.all([ready, left]).then(() => {
    if (lines.get(name) === done) lines.delete(name);
  });
  lines.set(name, done);
  return { ready, leave };
}
