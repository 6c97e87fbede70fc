import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const PROGRAM = fileURLToPath(new URL('pay-once.js', import.meta.url));

export async function showCrash({ db, proxy, baseUrl }, say) {
  const folder = await mkdtemp(join(tmpdir(), 'surefetch-demo-'));
  const run = () => promisify(execFile)(process.execPath, [PROGRAM, baseUrl, join(folder, 'intents.db')]);
  const charges = async () => (await db.query("select id from payments where tenant = 'crash'")).rows;
  try {
    const { played } = proxy.play('stall');
    const first = run();
    await Promise.race([played, first]);
    first.child.kill('SIGKILL');
    const { signal } = await first.catch((error) => error);
    say(`first run    sent key ${proxy.log[0].key}, the server charged, and then: ${signal}`);

    const second = JSON.parse((await run()).stdout);
    say(`second run   read key "${second.idempotencyKey}" from SQLite, replayed: ${second.replayed}`);
    const rows = await charges();
    say(`database     ${rows.length} charge`);
    return second.replayed && rows.length === 1 && rows[0].id === second.id;
  } finally {
    await rm(folder, { recursive: true });
  }
}
