import {
  byLink,
  catching,
  createClient,
  memoryStore,
  type Paginated,
  paginate,
  withIntents,
} from 'surefetch/lite';
import { createOutbox } from 'surefetch/outbox';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import type { components, paths } from '../generated/awkward.js';

type Note = components['schemas']['Note'];
type Job = components['schemas']['Job'];

const plain = createClient({ store: memoryStore() });
createOutbox(plain).add('POST', 'orders', { form: { a: { b: [1] } } });
expectTypeOf(paginate(plain, 'notes')).toEqualTypeOf<Paginated<unknown>>();
expectTypeOf(paginate<Note>(plain, 'notes', { style: byLink() })).toEqualTypeOf<Paginated<Note>>();
expectTypeOf(paginate(plain, 'notes', { schema: z.string() })).toEqualTypeOf<Paginated<string>>();
plain.extend({ use: [withIntents] }).post('payments', { intent: 'pay' });
// @ts-expect-error 'string' is not assignable to type 'Part'
createClient({ use: ['withIntents'] });
// @ts-expect-error No overload matches
paginate('notes', {});

const api = createClient<paths>();
createOutbox(api);
export const { get, request } = api;
expectTypeOf(await paginate(api, '/lists/bare').toArray()).toEqualTypeOf<Note[]>();
expectTypeOf(await paginate(api, '/lists/two-arrays', { items: 'jobs' }).toArray()).toEqualTypeOf<Job[]>();
expectTypeOf(
  await paginate(api, '/lists/two-arrays', { items: (page) => page.jobs }).toArray(),
).toEqualTypeOf<Job[]>();
// @ts-expect-error '"/lists/none"' is not assignable
paginate(api, '/lists/none');
// @ts-expect-error Property 'items' is missing
paginate(api, '/lists/two-arrays', {});

const { error } = await catching(api.get('/failures'));
if (error?.status === 404) expectTypeOf(error.body).toEqualTypeOf<Job>();
