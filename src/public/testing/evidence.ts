import type { ProblemError } from '../../base/errors.js';

/** Each member is `true` only if the server's responses show it. */
export interface IdempotencyReport {
  /** The same key and payload got the first response again, and not because all responses are equal. */
  replays: boolean;
  /** The same key with another payload was rejected with a 4xx. */
  rejectsMismatch: boolean;
  /** Of several requests at once with one key, one ran, and the rest got its response or were told to wait. */
  serialisesConcurrent: boolean;
}

export interface Accepted {
  kind: 'accepted';
  /** In a form that is equal for equal responses. */
  body: string;
  location: string | null;
  replayed: boolean;
}

export interface Failed {
  /** `'busy'` is a 4xx that may mean "still running", `'rejected'` any other, and `'broken'` a 5xx. */
  kind: 'busy' | 'rejected' | 'broken';
  error: ProblemError;
}

export type Reply = Accepted | Failed;

/** The server's responses, in the order of the requests. */
export interface Evidence {
  first: Accepted;
  /**
   * The first payload under a new key. It goes before `repeat`, so that a response which changes only
   * with the clock cannot differ here and yet match there.
   */
  control: Reply;
  /** The first payload under the first key. */
  repeat: Reply;
  /** The other payload under the first key. */
  mismatch: Reply;
  /** The other payload, several times at once, under one new key. */
  rivals: Reply[];
}

export function weigh({ first, control, repeat, mismatch, rivals }: Evidence): IdempotencyReport {
  const rejectsMismatch = isRejection(mismatch);
  // A server that ignores keys and always says `{ ok: true }` repeats its response too.
  const responsesDiffer = isAccepted(control) ? !isSame(first, control) : isRejection(control);
  const replays =
    isAccepted(repeat) && isSame(first, repeat) && (responsesDiffer || repeat.replayed || rejectsMismatch);

  const accepted = rivals.filter(isAccepted);
  const oneResponse = accepted.length > 0 && accepted.every((a) => accepted.every((b) => isSame(a, b)));
  const ranOnce =
    oneResponse && (responsesDiffer || accepted.filter(({ replayed }) => !replayed).length === 1);
  const restWaited = rivals.every(({ kind }) => kind === 'accepted' || kind === 'busy');
  return { replays, rejectsMismatch, serialisesConcurrent: replays && ranOnce && restWaited };
}

export function isAccepted(reply: Reply): reply is Accepted {
  return reply.kind === 'accepted';
}

/** Some servers return 409 for a mismatch, although others use it for "still running". */
function isRejection({ kind }: Reply): boolean {
  return kind === 'rejected' || kind === 'busy';
}

/** Common middleware drops Location from a replay, so it counts only if both have one. */
function isSame(a: Accepted, b: Accepted): boolean {
  return a.body === b.body && (!a.location || !b.location || a.location === b.location);
}
