import { inspect } from 'node:util';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { readDetail } from '../../../src/http/response/detail.js';
import { failureOf } from '../../support/failure-of.js';
import { quickClient } from '../../support/fakes.js';
import { reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
const TEXT = 'The card has expired.';

function problemOf(body: unknown, options = {}) {
  answer(reply(400, body));
  return failureOf(quickClient().post('orders', options));
}

test.each<[unknown]>([
  [{ message: TEXT }],
  [{ Message: TEXT }],
  [{ error: TEXT }],
  [{ error: { message: TEXT } }],
  [{ errors: [{ message: TEXT }, { message: 'A second message' }] }],
  [{ errors: [TEXT] }],
  [{ errors: [{ title: TEXT }] }],
  [{ errors: [{ title: 'Bad card', detail: TEXT }] }],
  [{ errorMessages: [TEXT], errors: {} }],
  [{ error: 'invalid_grant', error_description: TEXT }],
  [{ error: 'Bad Request', message: [TEXT], statusCode: 400 }],
  [{ error: 'Bad Request', errors: [{ defaultMessage: TEXT }], message: '' }],
  [{ message: 'CARD_EXPIRED', details: TEXT }],
  [{ message: 'Bad Request', description: TEXT }],
  [{ error: { message: { lang: 'en', value: TEXT } } }],
  [{ error: { message: TEXT, details: [{ message: 'An inner message' }] } }],
  [{ fault: { faultstring: TEXT, detail: { errorcode: 'card.Expired' } } }],
  [{ anything: { meta: { status_msg: TEXT } } }],
  [{ issue: [{ severity: 'error', diagnostics: TEXT }] }],
  [{ failure: TEXT }],
  [{ status: 'Not accepted', error: { reason: TEXT } }],
  [{ title: 'Bad card', cause: TEXT }],
  [{ detail: '', message: TEXT }],
  [{ detail: { message: TEXT } }],
  [{ detail: TEXT, message: 'Another message' }],
  [{ non_field_errors: [TEXT] }],
  [[{ errorCode: 'EXPIRED', message: TEXT }]],
  [[TEXT]],
])('the detail of %j is its sentence', async (body) => {
  expect((await problemOf(body)).detail).toBe(TEXT);
});

test.each([
  [{ error: 'invalid_grant' }, 'invalid_grant'],
  [{ error: 'E42', description: '卡已过期' }, '卡已过期'],
  [{ message: 'Validation Failed', errors: [{ message: TEXT }] }, 'Validation Failed'],
  [{ error: 'duplicate', order: { title: 'A red hat', description: 'It is red' } }, 'duplicate'],
])('the detail of %j is %s', (body, detail) => {
  expect(readDetail(body)).toBe(detail);
});

test.each<[unknown]>([
  [{ title: TEXT }],
  [{ code: 'expired', status: 'error', more_info: 'https://api.test/errors/7' }],
  [{ error: true, message: ' ' }],
  [{ errors: { qty: ['is too low'] } }],
  ['<h1>Bad gateway</h1>'],
])('%j has no detail', (body) => {
  expect(readDetail(body)).toBeUndefined();
});

test.each([
  ['{"error":', '}'],
  ['[', ']'],
])('a body of %s nested 10,000 deep is read without overflow', (open, close) => {
  expect(readDetail(JSON.parse(`${open.repeat(10_000)}"Bad"${close.repeat(10_000)}`))).toBeUndefined();
});

test("toProblem's detail comes first, and the envelope's stands in for none", async () => {
  const body = { code: 'expired', message: TEXT };
  expect((await problemOf(body, { toProblem: ({ code }) => ({ detail: code }) })).detail).toBe('expired');
  expect((await problemOf(body, { toProblem: ({ code }) => ({ type: code }) })).detail).toBe(TEXT);
});

test("an envelope's message is in neither the title, the message nor a log", async () => {
  const error = await problemOf({ error: { message: TEXT } });
  const logs = [error.stack, JSON.stringify(error), inspect(error, { depth: null, showHidden: true })];
  pino({}, { write: (line) => logs.push(line) }).error(error);
  expect([error.detail, error.title, logs.length]).toEqual([TEXT, undefined, 4]);
  expect(logs.join()).not.toContain('expired');
});
