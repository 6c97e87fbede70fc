import { Hono } from 'hono';
import { z } from 'zod';
import { label, readForm, validate } from './input.js';
import { created, sha256 } from './writes.js';

const receiptSchema = z.object({
  reference: label,
  file: z.file().refine((file) => label.safeParse(file.name).success, 'The file name is not valid'),
});

/** Multipart uploads. Only a file's digest is kept, which is enough to tell that it arrived whole. */
export function receiptRoutes({ write }) {
  return new Hono().post('/receipts', async (c) => {
    const { reference, file } = validate(receiptSchema, await readForm(c));
    const digest = sha256(new Uint8Array(await file.arrayBuffer()));
    return write(c, {
      payload: { reference, fileName: file.name, digest },
      async apply(tx) {
        const { rows } = await tx.query(
          `insert into receipts (tenant, reference, file_name, size, sha256) values ($1, $2, $3, $4, $5)
           returning id, reference, file_name, size, sha256`,
          [c.get('tenant'), reference, file.name, file.size, digest],
        );
        return created(rows[0]);
      },
    });
  });
}
