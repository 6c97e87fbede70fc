import { Failure } from '../../../base/failure.js';
import { createLimits, within } from '../../../base/limits.js';
import { inBrowser } from '../../../http/runtime.js';
import { scopeOf } from '../../intents/owner.js';
import { readLastStarted, writeLastStarted } from '../notes.js';
import type { Setup } from '../setup.js';

/**
 * Says whether a scope's entries may go out now: by `canSend`, or else by who is signed in. All tabs of a browser
 * share their cookies and stored tokens, and the scope that called `start()` last is taken to own them.
 */
export class Session {
  readonly #setup: Setup;
  /** `onError` has heard that this outbox is held. */
  #hasReported = false;
  #starting: Promise<void> | undefined;

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** Whether the answer can ever be no. */
  get canRefuse(): boolean {
    return !!this.#setup.canSend || (inBrowser() && !this.#setup.scopes);
  }

  recordStart(): void {
    const { intents, settings, report } = this.#setup;
    if (inBrowser() && settings.scope)
      this.#starting = writeLastStarted(intents, settings.scope).catch(report);
  }

  /** Never rejects. */
  async allows(owner: string): Promise<boolean> {
    if (!this.canRefuse) return true;
    const { canSend, settings, report } = this.#setup;
    const scope = scopeOf(owner);
    try {
      if (!canSend) return await this.#isSignedIn(scope);
      const limits = createLimits([], 'deadline', settings.deadline);
      return (await within(limits, Promise.resolve(canSend({ scope })))) !== false;
    } catch (error) {
      report(error instanceof Failure ? new Error(`canSend ${error.message}.`) : error);
      return false;
    }
  }

  async #isSignedIn(scope: string): Promise<boolean> {
    await this.#starting;
    const isSignedIn = ((await readLastStarted(this.#setup.intents)) ?? scope) === scope;
    if (!isSignedIn && !this.#hasReported) {
      const message = `The outbox for scope "${scope}" is held: one for another scope has started since, so the credentials may be that account's. Call start() once this one is signed in again, or set canSend.`;
      this.#setup.report(new Error(message));
    }
    this.#hasReported = !isSignedIn;
    return isSignedIn;
  }
}
