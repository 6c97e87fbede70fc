import type { Report } from '../outcome/report.js';

/** Runs `step` until it gives a report. Every decision and wait is the step's own. */
export type Repeat = (step: () => Promise<Report | 'again'>) => Promise<Report>;

export const repeatPlainly: Repeat = async (step) => {
  for (;;) {
    const ending = await step();
    if (ending !== 'again') return ending;
  }
};
