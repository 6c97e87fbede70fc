import pRetry from 'p-retry';
import type { Report } from '../outcome/report.js';
import type { Repeat } from './repeat.js';

class Again extends Error {}

/**
 * p-retry only turns the loop: it cannot take a computed delay, and with a signal it would reject a write
 * that had succeeded.
 */
export const repeatByPRetry: Repeat = (step) => {
  const reportOrAgain = (ending: Report | 'again'): Report => {
    if (ending === 'again') throw new Again();
    return ending;
  };
  return pRetry(() => step().then(reportOrAgain), {
    retries: Infinity,
    minTimeout: 0,
    factor: 1,
    shouldRetry: ({ error }) => error instanceof Again,
  });
};
