import pRetry from 'p-retry';
import type { Report } from '../outcome/report.js';
import type { Slots } from './call.js';

class Again extends Error {}

/**
 * p-retry only runs the loop. It cannot take a computed delay, and with a signal it would reject a write
 * that had succeeded.
 */
export const repeatByPRetry: Slots['repeat'] = (step) => {
  const reportOrAgain = (report: Report | 'again'): Report => {
    if (report === 'again') throw new Again();
    return report;
  };
  return pRetry(() => step().then(reportOrAgain), {
    retries: Infinity,
    minTimeout: 0,
    factor: 1,
    shouldRetry: ({ error }) => error instanceof Again,
  });
};
