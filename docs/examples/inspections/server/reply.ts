import type { ZodError } from 'zod';

/** A response as plain data, so that it can be stored and replayed. */
export interface Reply {
  status: number;
  body: object;
}

/** Problem Details, as in RFC 9457. */
export function problem(status: number, title: string, members: object = {}): Reply {
  return { status, body: { status, title, ...members } };
}

export function invalid(error: ZodError): Reply {
  const errors = error.issues.map(({ path, message }) => ({
    pointer: `#/${path.join('/')}`,
    detail: message,
  }));
  return problem(422, 'The report is not valid', { errors });
}

export function toResponse({ status, body }: Reply, headers: Record<string, string> = {}): Response {
  const type = status < 400 ? 'application/json' : 'application/problem+json';
  return Response.json(body, { status, headers: { 'content-type': type, ...headers } });
}
