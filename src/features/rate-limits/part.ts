import * as is from '../../base/checks.js';
import type { Slots } from '../../core/call/call.js';
import type { Part, PartOf } from '../../core/options/part.js';
import { CallAdmission } from './admission.js';

const part: PartOf<Slots> = {
  name: 'withRateLimits',
  options: { maxInFlight: { rule: is.countAbove0 } },
  provides: { admit: (call) => new CallAdmission(call) },
};

/** Adds the shared rate-limit queue and `maxInFlight` to a lite client. */
export const withRateLimits: Part = part;
