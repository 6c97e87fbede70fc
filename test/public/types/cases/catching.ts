import {
  catching,
  createClient,
  defineProblem,
  IntentError,
  ProblemError,
  type RequestError,
  type Result,
  TimeoutError,
} from 'surefetch';
import { expectTypeOf } from 'vitest';
import type { components, paths } from '../generated/awkward.js';

type Note = components['schemas']['Note'];
type Job = components['schemas']['Job'];

const api = createClient<paths>();

// Exported, so the compiler must be able to name their types.
export const { get, request, paginate, extend } = api;
export const getFailures = api.get<'/failures'>;
export const postForm = api.post<'/forms'>;
export const call = api.get('/failures');
export const caught = catching(call);
export const { data, error } = await caught;

// It is still a promise of the data.
export const promise: Promise<Note> = call;
expectTypeOf(await Promise.all([call])).toEqualTypeOf<[Note]>();

// Either is set.
if (error) expectTypeOf(data).toBeUndefined();
else expectTypeOf(data).toEqualTypeOf<Note>();
// @ts-expect-error 'data' is possibly 'undefined'
data.text;

// A status narrows the body, and goes before its range.
if (error?.status === 404) expectTypeOf(error.body).toEqualTypeOf<Job>();
if (error?.status === 422) expectTypeOf(error.body).toEqualTypeOf<Note[]>();
if (error?.status === 403) expectTypeOf(error.body).toEqualTypeOf<Note>();
// @ts-expect-error Property 'text' does not exist
if (error?.status === 404) error.body.text;

// What the spec does not give as JSON is unknown, and any status may come.
if (error?.status === 401) expectTypeOf(error.body).toBeUnknown();
if (error?.status === 409) expectTypeOf(error.body).toBeUnknown();
if (error?.status === 529) expectTypeOf(error.body).toBeUnknown();

// An error with no answer has no status, and no body.
if (error) {
  expectTypeOf(error).toExtend<RequestError>();
  if (error.status !== undefined) expectTypeOf(error).toExtend<ProblemError>();
  // @ts-expect-error Property 'body' does not exist
  error.body;
}

// The classes still narrow.
const Sold = defineProblem('sold-out');
if (error instanceof ProblemError && error.status === 404) expectTypeOf(error.body).toEqualTypeOf<Job>();
if (error instanceof IntentError) expectTypeOf(error.reason).toEqualTypeOf<IntentError['reason']>();
if (error instanceof Sold) expectTypeOf(error.type).toBeString();
if (!(error instanceof TimeoutError) && error?.status === 404) expectTypeOf(error.body).toEqualTypeOf<Job>();

// `default` describes every status that is not listed.
const paid = await catching(api.post('/forms', { form: { amount: 5, capture: true } }));
if (paid.error?.status) expectTypeOf(paid.error.body).toEqualTypeOf<Job>();

// `request` and `as` change the data, and not the errors.
const whole = await catching(api.request('GET', '/failures', { as: 'text' }));
expectTypeOf(whole.data).toEqualTypeOf<Result<string> | undefined>();
if (whole.error?.status === 404) expectTypeOf(whole.error.body).toEqualTypeOf<Job>();

// With no spec
export const plain = await catching(createClient().get<Note>('notes/1'));
expectTypeOf(plain.data).toEqualTypeOf<Note | undefined>();
if (plain.error?.status === 404) expectTypeOf(plain.error).toEqualTypeOf<ProblemError>();
// @ts-expect-error is not assignable to parameter
catching(() => call);
