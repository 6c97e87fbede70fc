import { readFileSync } from 'node:fs';

/** The first SQL block under a heading of docs/reference/stores.md. */
export function documentedSql(heading: string) {
  const page = readFileSync(new URL('../../docs/reference/stores.md', import.meta.url), 'utf8');
  return page.split(`# ${heading}\n`)[1].match(/```sql\n(.*?)```/s)[1];
}
