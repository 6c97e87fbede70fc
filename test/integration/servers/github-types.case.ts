// An SDK's module, which github-types.test.ts compiles with its declarations.
import { catching, createClient } from 'surefetch';
import { expectTypeOf } from 'vitest';
import type { components, paths } from '../../public/types/generated/github.js';

type Schemas = components['schemas'];

export const api = createClient<paths>({ baseUrl: 'https://api.github.com' });
export const { get, post, request, paginate } = api;

const issues = '/repos/{owner}/{repo}/issues';
const params = { owner: 'acme', repo: 'shop' };

export const createIssue = (title: string) => catching(api.post(issues, { params, json: { title } }));

const { data, error } = await createIssue('Broken');
if (!error) expectTypeOf(data.number).toBeNumber();
if (error?.status === 422) expectTypeOf(error.body).toEqualTypeOf<Schemas['validation-error']>();
if (error?.status === 404) expectTypeOf(error.body).toEqualTypeOf<Schemas['basic-error']>();
if (error?.status === 502) expectTypeOf(error.body).toBeUnknown();
// @ts-expect-error Property 'errors' does not exist
if (error?.status === 404) error.body.errors;
// @ts-expect-error Property 'body' does not exist
if (error && error.status === undefined) error.body;
// @ts-expect-error 'data' is possibly 'undefined'
data.number;

// The spec gives `private` a default, so it may be left out.
api.post('/user/repos', { json: { name: 'shop' } });

api.get(issues, { params, query: { state: 'open', per_page: 100 } });
// @ts-expect-error '"shut"' is not assignable
api.get(issues, { params, query: { state: 'shut' } });

api.post('/webhook', { form: { payload: '{}' } });
// @ts-expect-error 'number' is not assignable to type 'string'
api.post('/webhook', { form: { payload: 1 } });
// @ts-expect-error This operation takes json
api.post(issues, { params, json: { title: 'Broken' }, form: { title: 'Broken' } });
// @ts-expect-error Property 'json' is missing
api.post(issues, { params, form: undefined });
