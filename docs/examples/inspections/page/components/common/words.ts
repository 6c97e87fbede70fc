import type { Condition, Fields } from '../../../lib/report.js';

export const FIELD_LABELS: Record<keyof Fields, string> = {
  site: 'Site',
  condition: 'Condition',
  notes: 'Notes',
};

export const FIELD_NAMES = Object.keys(FIELD_LABELS) as (keyof Fields)[];

export const CONDITION_LABELS: Record<Condition, string> = { good: 'Good', worn: 'Worn', unsafe: 'Unsafe' };

export const countOf = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const formatDay = (time: string) =>
  new Date(time).toLocaleDateString(undefined, { day: 'numeric', month: 'short' });

export const formatTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
