import { catching, createClient, ProblemError } from 'surefetch';
import { expectTypeOf } from 'vitest';
import type { paths } from '../generated/marked.js';

const api = createClient<paths>({ query: { version: 2 } });
const json = { name: 'Ada', password: 'secret' };

// A request has no readOnly property, at any depth.
api.post('/users', { json });
api.post('/users', { json: { ...json, friends: [json], position: [1, 'north'], labels: { a: 'b' } } });
api.put('/users', { form: json });
// @ts-expect-error 'id' does not exist
api.post('/users', { json: { name: 'Ada', password: 'secret', id: 1 } });
// @ts-expect-error 'seenAt' does not exist
api.post('/users', { json: { ...json, friends: [{ ...json, seenAt: null }] } });
// @ts-expect-error Property 'password' is missing
api.post('/users', { json: { name: 'Ada' } });

// A response has no writeOnly property.
const user = await api.post('/users', { json });
type User = typeof user;
expectTypeOf(user.id).toEqualTypeOf<number>();
expectTypeOf(user.seenAt).toEqualTypeOf<string | null | undefined>();
expectTypeOf(user.position).toEqualTypeOf<[number, string] | undefined>();
expectTypeOf(user.friends?.[0]?.id).toEqualTypeOf<number | undefined>();
expectTypeOf(user.anything).toBeUnknown();
// @ts-expect-error Property 'password' does not exist
user.password;
for await (const item of api.paginate('/users')) expectTypeOf(item.id).toEqualTypeOf<User['id']>();

const { error } = await catching(api.post('/users', { json }));
if (error instanceof ProblemError && error.status === 409)
  expectTypeOf(error.body.id).toEqualTypeOf<number>();

// A default that is the only response is the data, and says nothing of a problem's body.
const replaced = await catching(api.put('/users', { form: json }));
expectTypeOf(replaced.data?.id).toEqualTypeOf<number | undefined>();
if (replaced.error instanceof ProblemError) expectTypeOf(replaced.error.body).toBeUnknown();

// Markers count in allOf, oneOf, an optional body and a query's object.
const team = await api.patch('/teams', { json: { lead: json }, query: { lead: json } });
expectTypeOf(team.id).toEqualTypeOf<string>();
expectTypeOf(team.lead?.id).toEqualTypeOf<number | undefined>();
// @ts-expect-error 'id' does not exist
api.patch('/teams', { json: { lead: null, id: 'a' } });
// @ts-expect-error 'id' does not exist
api.patch('/teams', { query: { lead: { ...json, id: 1 } } });

// The param of a {+name} has no plus.
expectTypeOf(await api.get('/files/{+path}', { params: { path: 'a/b' } })).toBeUnknown();
// @ts-expect-error 'number' is not assignable to type 'string'
api.get('/files/{+path}', { params: { path: 1 } });

// A library can export the data of a recursive schema, and emit its declaration.
export const addUser = async () => api.post('/users', { json });
