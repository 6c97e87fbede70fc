// One JSON file stands in for a database. It lets you stop and restart the server without losing anything.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../lib/report.js';
import type { KeyRecord } from './idempotency.js';
import { sampleReports } from './samples.js';

interface Tables {
  sessions: { token: string; account: string }[];
  reports: { account: string; report: Report }[];
  photos: { id: string; reportId: string; type: string; base64: string }[];
  keys: KeyRecord[];
}

export type Database = ReturnType<typeof openDatabase>;

export function openDatabase(folder: string) {
  mkdirSync(folder, { recursive: true });
  const file = join(folder, 'database.json');
  const tables: Tables = existsSync(file)
    ? JSON.parse(readFileSync(file, 'utf8'))
    : { sessions: [], reports: sampleReports(), photos: [], keys: [] };

  const reportsOf = (account: string) =>
    tables.reports.filter((row) => row.account === account).map((row) => row.report);

  return {
    tables,
    reportsOf,
    findReport: (account: string, id: string | undefined) =>
      reportsOf(account).find((report) => report.id === id),
    /** Stores every change since the last commit, or none of them. */
    commit(): void {
      writeFileSync(`${file}.next`, JSON.stringify(tables));
      renameSync(`${file}.next`, file);
    },
  };
}
