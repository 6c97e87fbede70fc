import { randomUUID } from 'node:crypto';
import type { Condition, Report } from '../lib/report.js';

const DAY_MS = 24 * 3600_000;

const SAMPLES: [account: string, site: string, condition: Condition, notes: string][] = [
  ['north-team', 'Canal footbridge', 'worn', 'Paint is flaking on the east handrail.'],
  ['north-team', 'Pump station 4', 'good', 'Both pumps start. No leaks.'],
  ['north-team', 'Harbour wall', 'unsafe', 'Loose coping stones by the steps. The area is fenced off.'],
  ['north-team', 'Depot roof', 'good', 'Gutters are clear.'],
  ['north-team', 'Mill Lane culvert', 'worn', 'Silt fills a third of the inlet.'],
  ['north-team', 'Water tower', 'good', 'Ladder and hatch are sound.'],
  ['south-team', 'Ferry ramp', 'worn', 'The grip surface is thin at the lower end.'],
  ['south-team', 'Station underpass', 'good', 'All lights work.'],
];

export function sampleReports(): { account: string; report: Report }[] {
  return SAMPLES.map(([account, site, condition, notes], index) => {
    const inspectedAt = new Date(Date.now() - (index + 1) * DAY_MS).toISOString();
    return {
      account,
      report: { id: randomUUID(), site, condition, notes, inspectedAt, version: 1, photoIds: [] },
    };
  });
}
