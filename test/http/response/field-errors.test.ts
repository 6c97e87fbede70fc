import { expect, test } from 'vitest';
import { readFieldErrors } from '../../../src/http/response/field-errors.js';
import { failureOf } from '../../support/failure-of.js';
import { quickClient } from '../../support/fakes.js';
import { reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
const QTY = ['lines', '0', 'qty'];

const SHAPES = {
  'RFC 9457': (pointer) => ({ errors: [{ pointer, detail: 'Bad.' }] }),
  'ASP.NET Core': (field) => ({ errors: { [field]: ['Bad.'] } }),
  Zalando: (field) => ({ violations: [{ field, message: 'Bad.' }] }),
  FastAPI: (loc) => ({ detail: [{ loc, msg: 'Bad.', type: 'missing' }] }),
};

async function fieldErrorsOf(body) {
  answer(reply(422, body));
  return (await failureOf(quickClient().post('orders'))).fieldErrors;
}

test.each([
  ['RFC 9457', '#/lines/0/qty', QTY],
  ['RFC 9457', '/lines/0/qty', QTY],
  ['RFC 9457', '#', []],
  ['RFC 9457', '/a~1b/~01/c.d', ['a/b', '~1', 'c.d']],
  ['RFC 9457', '#/first%20name', ['first name']],
  ['RFC 9457', '/first%20name', ['first%20name']],
  ['RFC 9457', '#/100%', ['100%']],
  ['ASP.NET Core', 'lines[0].qty', QTY],
  ['ASP.NET Core', '$.lines[0].qty', QTY],
  ['ASP.NET Core', "$['a.b'].c", ['a.b', 'c']],
  ['ASP.NET Core', '$filter', ['$filter']],
  ['ASP.NET Core', '', []],
  ['Zalando', 'lines[0].qty', QTY],
  ['Zalando', 'hosts[api.test].port', ['hosts', 'api.test', 'port']],
  ['FastAPI', ['body', 'lines', 0, 'qty'], QTY],
  ['FastAPI', ['body', 'body'], ['body']],
  ['FastAPI', ['query', 'limit'], ['limit']],
])('in the shape of %s, %j is the path %j', async (shape, where, path) => {
  expect(await fieldErrorsOf(SHAPES[shape](where))).toEqual([{ path, detail: 'Bad.' }]);
});

const TOO_LOW = [{ path: QTY, detail: 'Too low' }];

test.each([
  { violations: [{ propertyPath: 'lines[0].qty', title: 'Too low' }] },
  { violations: [{ propertyPath: 'lines[0].qty', message: 'Too low', code: 'c1' }] },
  { errors: [{ source: { pointer: '/lines/0/qty' }, title: 'Invalid', detail: 'Too low' }] },
  { errors: [{ source: { parameter: 'lines[0][qty]' }, title: 'Too low' }] },
  { path: '/orders', message: 'Failed', errors: [{ field: 'lines[0].qty', defaultMessage: 'Too low' }] },
  { errors: [{ code: 'too_small', path: ['lines', 0, 'qty'], message: 'Too low' }] },
  { error: { name: 'ZodError', issues: [{ path: ['lines', 0, 'qty'], message: 'Too low' }] } },
  { errors: { formErrors: [], fieldErrors: { 'lines.0.qty': ['Too low'] } } },
  { errors: { _errors: [], lines: { 0: { qty: { _errors: ['Too low'] } } } } },
  { errors: [{ instancePath: '/lines/0/qty', schemaPath: '#/minimum', message: 'Too low' }] },
  { errors: [{ location: 'body', path: 'lines[0].qty', msg: 'Too low' }] },
  { 'invalid-params': [{ name: 'lines[0].qty', reason: 'Too low' }] },
  { error: { details: [{ field: 'lines[0].qty', description: 'Too low' }] } },
  { errors: { lines: [{ qty: ['Too low'] }] } },
  { errors: { 'lines.0.qty': { name: 'ValidatorError', message: 'Too low' } } },
  { errors: { 'lines.0.qty': [{ code: 'min', message: 'Too low' }] } },
  { validation_errors: { 'lines.0.qty': 'Too low' } },
  [{ field: 'lines.0.qty', message: 'Too low' }],
  { message: 'Invalid', data: [{ instancePath: '/lines/0/qty', message: 'Too low' }] },
  { errors: [{ instancePath: '/lines/0', params: { missingProperty: 'qty' }, message: 'Too low' }] },
  { errors: [{ dataPath: '.lines[0]', params: { additionalProperty: 'qty' }, message: 'Too low' }] },
  { errors: { 'lines.0.qty': ['Too low'] }, full_messages: ['Qty is too low'] },
  { details: { fieldErrors: { 'lines.0.qty': ['Too low'] } } },
])('%j is read by the usual names for a path and a message', async (body) => {
  expect(await fieldErrorsOf(body)).toEqual(TOO_LOW);
});

test('errors of a whole form have an empty path, and a field may have any name', async () => {
  const fieldErrors = { details: ['Long.'], message: ['Rude.'] };
  expect(await fieldErrorsOf({ errors: { formErrors: ['Bad.'], fieldErrors } })).toEqual([
    { path: [], detail: 'Bad.' },
    { path: ['details'], detail: 'Long.' },
    { path: ['message'], detail: 'Rude.' },
  ]);
});

test.each([
  [400, { qty: ['Too low'] }, [{ path: ['qty'], detail: 'Too low' }]],
  [422, { lines: [{ qty: ['Too low'] }] }, TOO_LOW],
  [400, { non_field_errors: ['Bad.'] }, [{ path: [], detail: 'Bad.' }]],
  [400, [{}, { qty: ['Low'] }], [{ path: ['1', 'qty'], detail: 'Low' }]],
  [400, [{ non_field_errors: ['Bad.'] }], [{ path: ['0'], detail: 'Bad.' }]],
  [400, { qty: [{ message: 'Low', code: 'min' }] }, [{ path: ['qty'], detail: 'Low' }]],
  [400, { details: ['Long.'] }, [{ path: ['details'], detail: 'Long.' }]],
  [400, { details: [{ qty: ['Low'] }] }, [{ path: ['details', '0', 'qty'], detail: 'Low' }]],
  [400, { errorMessages: ['Bad.'] }, []],
  [400, [{ errorCode: 'BAD', message: 'Bad.' }], []],
  [409, { data: [{ path: 'a.txt', title: 'Notes' }] }, []],
  [403, { scopes: ['orders:write'] }, []],
  [400, { title: 'Bad currency', allowed: ['EUR'] }, []],
  [400, { statusCode: 400, message: ['qty is too low'] }, []],
  [400, { errors: ['Bad.'] }, []],
  [400, { details: [{ code: 'bad' }] }, []],
  [400, { error: { type: 'invalid', message: 'Bad.' } }, []],
  [400, { meta: { request_id: 'r1' } }, []],
  [400, { errors: { detail: 'Bad Request' } }, []],
  [404, { errors: { detail: 'Not Found' } }, []],
  [404, { errors: { title: 'Not Found' } }, []],
  [500, { errors: [{ name: 'TypeError', message: 'Oops' }] }, []],
])('a %i of %j has the field errors %j', (status, body, expected) => {
  expect(readFieldErrors(body, status)).toEqual(expected);
});

test.each(['detail', 'details', 'errors', 'messages', 'issues', 'data', 'non_field_errors'])(
  'a field named %s loses no other field',
  (name) => {
    expect(readFieldErrors({ [name]: ['Bad.'], qty: ['Low'] }, 400)).toEqual([
      { path: name === 'non_field_errors' ? [] : [name], detail: 'Bad.' },
      { path: ['qty'], detail: 'Low' },
    ]);
  },
);

test.each(['errors', 'a'])('a body of %s nested 10,000 deep is read without overflow', (name) => {
  const body = JSON.parse(`${`{"${name}":`.repeat(10_000)}[]${'}'.repeat(10_000)}`);
  expect(readFieldErrors(body, 422)).toEqual([]);
});

test('each message for a field is an error of its own, in order', async () => {
  expect(await fieldErrorsOf({ errors: { name: ['Short.', 'Taken.'], age: ['Low.'] } })).toEqual([
    { path: ['name'], detail: 'Short.' },
    { path: ['name'], detail: 'Taken.' },
    { path: ['age'], detail: 'Low.' },
  ]);
});

test('malformed entries are skipped, and the rest are kept', async () => {
  const errors = [
    null,
    'text',
    { pointer: 7, detail: 'a' },
    { pointer: '/a' },
    { pointer: '/b', detail: 'Bad.' },
  ];
  const body = { errors, violations: [{ field: 'a', message: 7 }], detail: [{ loc: [{}], msg: 'a' }] };
  expect(await fieldErrorsOf(body)).toEqual([{ path: ['b'], detail: 'Bad.' }]);
});

test('the details of one field share its path, so that a long name with many costs no more than its size', async () => {
  const errors = await fieldErrorsOf({ errors: { ['a.'.repeat(20_000)]: Array(20_000).fill('Bad.') } });
  expect([errors.length, errors[0].path.length]).toEqual([20_000, 20_000]);
  expect(new Set(errors.map(({ path }) => path)).size).toBe(1);
});
