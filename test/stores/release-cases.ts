import * as release2 from './release-0.2.0-cases.js';
import * as release3 from './release-0.3.0-cases.js';

/** Each case runs on every file of its release, with the clock at `openedAt`. */
export const releaseCases = Object.entries({ '0.2.0': release2, '0.3.0': release3 }).flatMap(
  ([release, { OPENED_AT, cases }]) =>
    Object.entries(cases).map(([name, run]) => ({ release, name, run, openedAt: OPENED_AT })),
);
