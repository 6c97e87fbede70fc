import { createClient, type Progress } from 'surefetch';
import { createClient as createLiteClient } from 'surefetch/lite';
import { download, events, lines, poll, type ServerSentEvent, upload } from 'surefetch/streams';
import { xhrTransport } from 'surefetch/xhr';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import type { paths } from '../generated/reference.js';

const api = createClient({
  transport: xhrTransport(),
  onUploadProgress: (progress) => expectTypeOf(progress).toEqualTypeOf<Progress>(),
});
const schema = z.object({ status: z.string() });

// Any client will do. These are exported, so the compiler must be able to name their types.
export const file = await download(createLiteClient(), 'file');
export const feed = events(createClient<paths>(), 'feed', { method: 'POST', json: {} });
expectTypeOf(file).toEqualTypeOf<ReadableStream<Uint8Array>>();
for await (const event of feed) expectTypeOf(event).toEqualTypeOf<ServerSentEvent>();

for await (const row of lines(api, 'rows')) expectTypeOf(row).toBeUnknown();
for await (const row of lines<number>(api, 'rows')) expectTypeOf(row).toBeNumber();
for await (const row of lines(api, 'rows', { schema })) expectTypeOf(row.status).toBeString();

const accepted = await api.request('POST', 'jobs');
expectTypeOf(await poll(api, accepted)).toBeUnknown();
const job = await poll(api, accepted, { schema, until: ({ status }) => status === 'done' });
expectTypeOf(job.status).toBeString();

expectTypeOf(await poll(api, 'jobs/1', { schema, until: ({ status }) => status === 'done' })).toEqualTypeOf<{
  status: string;
}>();
events(api, 'feed', { until: ({ data }) => data === '[DONE]' });
expectTypeOf(
  await upload(createLiteClient(), 'files', { body: new Blob([]), metadata: { filename: 'a' } }),
).toEqualTypeOf<{ url: string }>();
// @ts-expect-error 'id' does not exist
poll(api, { id: 1 });
// @ts-expect-error 'as' does not exist
download(api, 'file', { as: 'bytes' });
// @ts-expect-error 'schema' does not exist
events(api, 'feed', { schema });
