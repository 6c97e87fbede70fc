// A user's test, run by Jest with no configuration at all.
const { createClient, ProblemError } = require('surefetch');
const { exports: entries } = require('surefetch/package.json');

test.each(Object.keys(entries))('%s loads', (path) => {
  expect(Object.keys(require(`surefetch${path.slice(1)}`))).not.toEqual([]);
});

test('a keyed write is retried, and its refusal is a ProblemError', async () => {
  const keys = [];
  const fetch = async (request) =>
    Response.json(
      { title: 'No' },
      { status: keys.push(request.headers.get('idempotency-key')) > 1 ? 422 : 503 },
    );
  const api = createClient({
    baseUrl: 'https://api.test',
    idempotency: true,
    retry: { baseDelay: 1 },
    fetch,
  });
  await expect(api.post('payments', { json: {} })).rejects.toBeInstanceOf(ProblemError);
  expect(keys).toEqual([expect.stringMatching(/^"[\da-f-]{36}"$/), keys[0]]);
});
