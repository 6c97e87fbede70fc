import { existsSync } from 'node:fs';
import { appendFile, readFile, rename, truncate, writeFile } from 'node:fs/promises';
import type { Client } from 'surefetch';

export async function exportOrders(api: Client, file: string): Promise<void> {
  const checkpoint = `${file}.checkpoint`;
  const saved: { next?: string | null; size: number } = existsSync(checkpoint)
    ? JSON.parse(await readFile(checkpoint, 'utf8'))
    : { size: 0 };
  if (saved.next === null) return;
  let { size } = saved;
  // Remove anything that a killed run wrote after its last checkpoint.
  if (existsSync(file) || size > 0) await truncate(file, size);

  for await (const page of api.paginate('orders', { from: saved.next, prefetch: true }).pages()) {
    const lines = page.items.map((order) => `${JSON.stringify(order)}\n`).join('');
    await appendFile(file, lines);
    size += Buffer.byteLength(lines);
    await writeFile(`${checkpoint}.new`, JSON.stringify({ next: page.next, size }));
    await rename(`${checkpoint}.new`, checkpoint);
  }
}
