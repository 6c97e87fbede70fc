// These run in Node and in the browser.

export const MB = 1e6;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Measures each subject once a round, with another going first each time, so that drift in the machine
 * falls on all alike. `measure` gives named figures, and the result has each subject's medians.
 */
export async function interleave(subjects, rounds, measure) {
  const samples = subjects.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < subjects.length; turn++) {
      const index = (round + turn) % subjects.length;
      samples[index].push(await measure(subjects[index]));
    }
  }
  const mediansOf = (figures) =>
    Object.fromEntries(
      Object.keys(figures[0]).map((name) => [name, median(figures.map((one) => one[name]))]),
    );
  return samples.map(mediansOf);
}

/** Calls `work(index)` with `width` calls in flight, while `more(index)` holds. Gives how many it made. */
export async function inParallel(width, more, work) {
  let index = 0;
  async function loop() {
    while (more(index)) await work(index++);
  }
  await Promise.all(Array.from({ length: width }, loop));
  return index;
}

export function repeat(count, work, width = 1) {
  return inParallel(width, (index) => index < count, work);
}

/** The milliseconds that `work` takes. */
export async function time(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/**
 * Microseconds of CPU per call, on all threads, so that the garbage collector's work counts. `ms` is CPU time
 * too, so that a busy machine does not shorten a warm-up. Node only.
 */
export async function cpuPerCall(ms, call) {
  const before = process.cpuUsage();
  const spent = () => {
    const { user, system } = process.cpuUsage(before);
    return user + system;
  };
  let isOver = false;
  const more = (index) => {
    isOver ||= index % 256 === 0 && spent() > ms * 1000;
    return !isOver;
  };
  const count = await inParallel(16, more, call);
  return { cpu: spent() / count };
}

/** The megabytes of heap in use. Finalisers run between collections, and free more. */
export async function liveHeap() {
  for (let pass = 0; pass < 3; pass++) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    globalThis.gc();
  }
  return process.memoryUsage().heapUsed / MB;
}

/** A figure counts only if the work was really done. */
export function expectEqual(what, actual, expected) {
  if (actual !== expected) throw new Error(`Expected ${what} to be ${expected}, got ${actual}.`);
}
