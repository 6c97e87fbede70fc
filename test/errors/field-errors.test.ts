import { expect, test } from 'vitest';
import { quickClient } from '../calls/fakes.js';
import { failureOf } from '../support/failure-of.js';
import { reply, useMockApi } from '../support/mock-api.js';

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
