const catalogue = {
  'malformed-body': [400, 'The request body cannot be read'],
  'malformed-idempotency-key': [400, 'The Idempotency-Key must be 1 to 255 printable ASCII characters'],
  'malformed-cursor': [400, 'This API did not issue the cursor'],
  'expired-cursor': [400, 'The cursor has expired'],
  'foreign-cursor': [400, 'The cursor belongs to another tenant or filter'],
  unauthorized: [401, 'A bearer token is required'],
  'out-of-credit': [402, 'You do not have enough credit'],
  'not-found': [404, 'There is no such resource'],
  'request-in-progress': [409, 'A request with this key is still running'],
  'unsupported-media-type': [415, 'The request body has the wrong media type'],
  validation: [422, 'The request is not valid'],
  'idempotency-key-reused': [422, 'The key was already used with another payload'],
  internal: [500, 'The server failed'],
};

/**
 * A status with its serialised body: plain data, so that it can be stored and replayed byte for byte.
 * @typedef {{ status: number, body: string, replayed?: boolean }} Answer
 */

/** An RFC 9457 problem. Throw it to refuse a request, or return its `answer` to have the refusal stored. */
export class Problem extends Error {
  /** @param {keyof typeof catalogue} name */
  constructor(name, members = {}) {
    const [status, title] = catalogue[name];
    super(title);
    const type = `https://api.example.com/problems/${name}`;
    /** @type {Answer} */
    this.answer = { status, body: JSON.stringify({ type, title, status, ...members }) };
  }
}

/** Turns an `Answer` into the response of a Hono context. */
export function respond(c, { status, body, replayed }) {
  if (replayed) c.header('Idempotent-Replayed', 'true');
  return c.body(body, status, {
    'Content-Type': status < 400 ? 'application/json' : 'application/problem+json',
  });
}
