import { AbortError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import { Canceller, createLimits, within } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { inBrowser } from '../../../http/runtime.js';
import { scopeOf } from '../../intents/owner.js';
import { type Note, readSignIn, type SignIn, writeSignIn } from '../notes.js';
import type { Setup } from '../setup.js';

/** The time of the last `start()` or `stop()` in this tab. It always grows, which orders calls within a millisecond. */
let lastCalledAt = 0;

/**
 * Decides whether a scope's entries may be sent now. `canSend` decides if there is one. Otherwise, in a browser,
 * only the scope that is signed in may send, because all tabs share their cookies and stored tokens.
 */
export class Session {
  readonly #setup: Setup;
  /** `onError` is told when the first scope joins this set. */
  readonly #heldScopes = new Set<string>();
  /** The scope that this outbox has signed out. Its own `flush` may still send for that scope. */
  #signedOut: string | undefined;
  /** The last write of who is signed in. Never rejects. */
  #written: Promise<void> = Promise.resolve();
  /** Ends the waits for `canSend`. */
  #stopped = new Canceller();

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** Whether `allows` can ever return false. */
  get canHold(): boolean {
    return !!this.#setup.canSend || inBrowser();
  }

  start(): void {
    const { settings, report } = this.#setup;
    this.#signedOut = undefined;
    if (inBrowser() && settings.scope) this.#write(settings.scope).catch(report);
  }

  /** Rejects if the store fails, because the scope is then still signed in. */
  async stop({ signOut }: { signOut: boolean }): Promise<void> {
    const { scope } = this.#setup.settings;
    this.#stopped.cancel(new Failure(AbortError, 'was aborted'));
    this.#stopped = new Canceller();
    if (!signOut || !inBrowser() || !scope) return;
    this.#signedOut = scope;
    await this.#write({ signedOut: scope });
  }

  /** Never rejects. */
  async allows(owner: string): Promise<boolean> {
    if (!this.canHold) return true;
    const { canSend, settings, report } = this.#setup;
    const [scope, stopped] = [scopeOf(owner), this.#stopped];
    try {
      if (!canSend) return await this.#isSignedIn(scope);
      const limits = createLimits([stopped], 'deadline', settings.deadline);
      const result: unknown = await within(limits, canSend({ scope }));
      if (result && result !== true)
        return this.#hold(scope, `canSend must return true to allow sending, got ${typeof result}.`);
      return result === true;
    } catch (error) {
      if (!stopped.aborted) report(error instanceof Failure ? new Error(`canSend ${error.message}.`) : error);
      return false;
    }
  }

  async #isSignedIn(scope: string): Promise<boolean> {
    await this.#written;
    const { intents, scopes } = this.#setup;
    const signIn = await readSignIn(intents);
    const isAllowed =
      typeof signIn === 'object'
        ? signIn.signedOut === scope && scope === this.#signedOut
        : signIn === scope || (!signIn && !scopes);
    if (isAllowed) this.#heldScopes.delete(scope);
    return (
      isAllowed ||
      this.#hold(
        scope,
        `${describe(signIn)}, so the credentials may be another account's. Call start() for this scope once it is signed in, or set canSend.`,
      )
    );
  }

  #hold(scope: string, why: string): false {
    if (this.#heldScopes.size === 0)
      this.#setup.report(new Error(`The outbox for scope "${scope}" is held: ${why}`));
    this.#heldScopes.add(scope);
    return false;
  }

  #write(value: SignIn): Promise<void> {
    lastCalledAt = Math.max(Date.now(), lastCalledAt + 1);
    const next = { value, createdAt: lastCalledAt };
    const writing = this.#written.then(() =>
      writeSignIn(this.#setup.intents, next, (stored) =>
        replaces(next, stored, Math.max(Date.now(), lastCalledAt)),
      ),
    );
    this.#written = writing.catch(ignore);
    return writing;
  }
}

/** Writes can reach the store out of order. None undoes a later `start()`, or a later `stop()` of its own scope. */
function replaces(next: Note<SignIn>, stored: Note<SignIn> | undefined, now: number): boolean {
  if (!stored) return true;
  // A time after `now` shows only that the clock has been set back.
  const isLater = stored.createdAt > next.createdAt && stored.createdAt <= now;
  if (scopeIn(next.value) === scopeIn(stored.value)) return !isLater;
  return typeof next.value === 'string' && !(isLater && typeof stored.value === 'string');
}

const scopeIn = (signIn: SignIn): string => (typeof signIn === 'string' ? signIn : signIn.signedOut);

function describe(signIn: SignIn | undefined): string {
  if (!signIn) return 'no scope has called start() yet';
  return typeof signIn === 'string'
    ? 'another scope has called start() since'
    : 'stop() has signed the last scope out';
}
