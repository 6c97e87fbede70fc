import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request as forward } from 'node:http';
import { createServer } from 'node:https';
import { fileURLToPath } from 'node:url';
import { byLink, byOffset, byPage, createClient, RequestError } from 'surefetch';
import { Agent } from 'undici';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { pasted, refusalOf } from '../../features/pagination/advice.js';
import { listen, pem } from '../../http/transports/servers.js';
import { failureOf } from '../../support/failure-of.js';
import { ORDERS } from './orders.js';

let port: number;
let api: ReturnType<typeof createClient>;

beforeAll(async () => {
  // Debian's python3-djangorestframework is installed for this interpreter, whichever is first on PATH.
  const app = fileURLToPath(new URL('django_app.py', import.meta.url));
  const child = spawn('/usr/bin/python3', [app], { stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(child, 'close');
  const failed = ended.then(() => Promise.reject(new Error('Django did not start.')));
  port = Number((await Promise.race([once(child.stdout, 'data'), failed]))[0]);
  api = createClient({ baseUrl: `http://127.0.0.1:${port}` });
  return async () => {
    child.kill();
    await ended;
  };
});

test.each(['orders/', 'slices/'])('the suggested line walks %s', async (path) => {
  const message = await refusalOf(api.paginate(path).toArray());
  expect(message).toContain("Set style: byLink({ next: 'next' })");
  expect(await api.paginate(path, pasted(message)).toArray()).toEqual(ORDERS);
});

test.each([
  ['orders/', byPage()],
  ['slices/', byOffset()],
])('a walk of %s by number ends at the last page, short of any 404', async (path, style) => {
  expect(await api.paginate(path, { style }).toArray()).toEqual(ORDERS);
});

test('behind a proxy that ends TLS, its http links are followed over https', async () => {
  const proxy = createServer({ key: pem('key'), cert: pem('server') }, ({ url: path, headers }, response) => {
    forward({ host: '127.0.0.1', port, path, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }).end();
  });
  const { host } = await listen(proxy);
  const dispatcher = new Agent({ connect: { ca: pem('server') } });
  onTestFinished(() => dispatcher.destroy());
  const list = createClient({ baseUrl: `https://${host}`, dispatcher }).paginate('orders/', {
    style: byLink({ next: 'next' }),
  });
  expect((await list.page()).data.next).toBe(`http://${host}/orders/?page=2`);
  expect(await list.toArray()).toEqual(ORDERS);
});

const TOO_LOW = 'Ensure this value is greater than or equal to 1.';
const TOO_LONG = 'Ensure this field has no more than 3 characters.';

test.each([
  [[{ qty: 1 }, { qty: 0 }], { '1.qty': TOO_LOW }],
  [
    { qty: 0, details: 'long' },
    { qty: TOO_LOW, details: TOO_LONG },
  ],
  [
    { qty: 0, detail: 'long' },
    { qty: TOO_LOW, detail: TOO_LONG },
  ],
  [{ qty: 1, details: 'long' }, { details: TOO_LONG }],
  [{ qty: 10 }, { '': 'We have too few in stock.' }],
])('%j has the field errors %j', async (json, expected) => {
  const { fieldErrors } = await failureOf(api.post('orders/', { json }));
  expect(fieldErrors.map(({ path, detail }) => [path.join('.'), detail])).toEqual(Object.entries(expected));
});

test('an error of the whole order is the detail', async () => {
  expect((await failureOf(api.post('orders/', { json: { qty: 10 } }))).detail).toBe(
    'We have too few in stock.',
  );
});

test("a POST that lacks its slash fails, and the error's path creates the order", async () => {
  const json = { qty: 2 };
  const { message } = await failureOf(api.post('orders', { json }));
  expect(message).not.toContain("'follow'");
  // Followed, the redirect makes it a GET of the list, which Django answers with 200.
  await expect(api.post('orders', { json, redirect: 'follow' })).rejects.toBeInstanceOf(RequestError);
  expect(await api.get('created/')).toEqual([]);

  const [target] = message.match(/\/orders\//);
  await api.post(target, { json });
  expect(await api.get('created/')).toEqual([json]);
});
