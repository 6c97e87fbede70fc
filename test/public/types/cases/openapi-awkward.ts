import { createClient } from 'surefetch';
import { expectTypeOf } from 'vitest';
import type { components, paths } from '../generated/awkward.js';
import type { paths as immutablePaths } from '../generated/immutable.js';

type Note = components['schemas']['Note'];
type Job = components['schemas']['Job'];

const api = createClient<paths>();
const note = '/teams/{team}/notes/{note-id}';
const params = { team: 'red', 'note-id': 1 };
const json = { text: 'hello' };

// A path's parameters reach its operations, which may overrule them. A header may come from the client.
api.get(note, { params, query: { view: 'raw' } });
api.delete(note, { params, query: { view: 'full' } });
// @ts-expect-error '"full"' is not assignable to type '"raw"'
api.get(note, { params, query: { view: 'full' } });
// @ts-expect-error Property 'query' is missing
api.get(note, { params });
// @ts-expect-error 'undefined' is not assignable to type '"raw"'
api.get(note, { params, query: { view: undefined } });
// @ts-expect-error note-id
api.delete(note, { params: { team: 'red' } });

// A placeholder must be filled even if the spec does not declare it.
api.get('/undeclared/{id}', { params: { id: 1 } });
// @ts-expect-error Property 'params' is missing
api.get('/undeclared/{id}', {});

// A placeholder of the spec may be written with a plus, to keep the slashes of its value.
expectTypeOf(await api.get('/undeclared/{+id}', { params: { id: 'a/b' } })).toEqualTypeOf<Job>();
// @ts-expect-error '"/undeclared/{+other}"' is not assignable
api.get('/undeclared/{+other}', { params: { other: 'a/b' } });

// A query holds only what can be sent.
declare const tags: readonly string[];
api.get('/filters', { query: { tags, created: 5 } });
api.get('/filters', { query: { 'created[gte]': 5 } });
// @ts-expect-error ''tags[0]'' does not exist
api.get('/filters', { query: { 'tags[0]': 'a' } });

// Bodies
api.post('/optional-body');
api.post('/optional-body', { json });
api.post('/json-or-form', { json });
api.post('/json-or-form', { body: new URLSearchParams(json) });
api.put('/file', { body: new Uint8Array(1) });
// @ts-expect-error 'number' is not assignable to type 'string'
api.post('/optional-body', { json: { text: 1 } });
// @ts-expect-error 'number' is not assignable to type 'string'
api.patch(note, { params, json: { text: 1 } });
// @ts-expect-error Expected 2 arguments
api.post('/json-or-form');
// @ts-expect-error is not assignable to type 'undefined'
api.post('/json-or-form', { json, body: new URLSearchParams(json) });

// The data is that of every 2xx answer, and of no other.
expectTypeOf(await api.get(note, { params, query: { view: 'raw' } })).toEqualTypeOf<Note>();
expectTypeOf(await api.put(note, { params, json })).toEqualTypeOf<Note | Job | undefined>();
expectTypeOf(await api.patch(note, { params, json })).toEqualTypeOf<Note>();
expectTypeOf(await api.get('/filters')).toEqualTypeOf<Note>();
expectTypeOf(await api.options('/undeclared/{id}', { params: { id: 1 } })).toEqualTypeOf<undefined>();
expectTypeOf(await api.get('/undeclared/{id}', { params: { id: 1 } })).toEqualTypeOf<Job>();
expectTypeOf(await api.get('/file')).toBeUnknown();

// Whatever the spec says, HEAD has no body, and a retried DELETE may find its resource gone.
expectTypeOf(await api.head(note, { params })).toEqualTypeOf<undefined>();
expectTypeOf(await api.delete(note, { params })).toEqualTypeOf<Note | undefined>();
expectTypeOf((await api.request('DELETE', note, { params })).data).toEqualTypeOf<Note | undefined>();

// With --immutable and --export-type
const immutable = createClient<immutablePaths>();
immutable.get('/filters', { query: { tags } });
expectTypeOf(await immutable.patch(note, { params, json })).toEqualTypeOf<Readonly<Note>>();
expectTypeOf(await immutable.paginate('/lists/only-array').toArray()).toEqualTypeOf<Readonly<Note>[]>();
