import type { HeaderChanges } from '../../http/request/headers.js';
import { parseBaseUrl } from '../../http/request/url.js';
import { inBrowser } from '../../http/runtime.js';
import { scopeOf } from '../intents/owner.js';
import type { Context } from './context.js';
import { namesAccount } from './credentials.js';
import { byDeadline } from './deadline.js';
import { readLastStarted, writeLastStarted } from './notes.js';

/** Only a browser's "no" is believed. Its "yes" proves nothing, and other runtimes do not say. */
export function isOffline(): boolean {
  return globalThis.navigator?.onLine === false;
}

/** How long one scope's answer may hold up the claims of others. */
const PATIENCE_MS = 50;

/** Says whether a scope's entries may go out now: by `canSend`, or else by who is signed in. */
export class Permission {
  /** The scopes of which `onError` has heard that they are held. */
  readonly #reported = new Set<string>();
  readonly #lateAnswers = new Map<string, 'awaited' | 'yes'>();
  #starting: Promise<void> | undefined;

  constructor(private readonly context: Context) {}

  /** Whether the answer can ever be no, on a device that is online. */
  get isNeeded(): boolean {
    return !!this.context.canSend || inBrowser();
  }

  /** A browser has one set of cookies for all its tabs, and the scope that starts last is taken to own them. */
  recordStart(): void {
    const { intents, settings, report } = this.context;
    if (inBrowser() && settings.scope)
      this.#starting = writeLastStarted(intents, settings.scope).catch(report);
  }

  /** `credentials` are what `auth` gave for the attempt, once it has been asked. Never rejects. */
  async allows(owner: string, credentials?: HeaderChanges): Promise<boolean> {
    const { canSend, settings, report } = this.context;
    const scope = scopeOf(owner);
    try {
      if (!canSend) return !this.#usesCookies(credentials) || (await this.#isSignedIn(scope));
      const late = (): Error =>
        new Error(`canSend timed out at the client's deadline of ${settings.deadline} ms.`);
      return (await byDeadline(() => canSend({ scope }), settings.deadline, late)) !== false;
    } catch (error) {
      report(error);
      return false;
    }
  }

  /** Like `allows`, but an answer that is slow counts as no, until it comes. If that is yes, `onYes` runs. */
  async allowsSoon(owner: string, onYes: () => void): Promise<boolean> {
    const late = this.#lateAnswers.get(owner);
    if (late) return late === 'yes' && this.#lateAnswers.delete(owner);
    const answer = this.allows(owner);
    return byDeadline(
      () => answer,
      PATIENCE_MS,
      () => new Error('No answer yet.'),
    ).catch(() => {
      this.#lateAnswers.set(owner, 'awaited');
      void answer.then((isAllowed) => {
        if (!isAllowed) return this.#lateAnswers.delete(owner);
        this.#lateAnswers.set(owner, 'yes');
        return onYes();
      });
      return false;
    });
  }

  #usesCookies(credentials: HeaderChanges | undefined): boolean {
    const { auth, headers, baseUrl, init } = this.context.settings;
    if (!inBrowser() || init.credentials === 'omit' || (auth && !credentials)) return false;
    const base = baseUrl === undefined ? undefined : parseBaseUrl(baseUrl);
    return !base?.username && !namesAccount(headers, base?.searchParams, credentials);
  }

  async #isSignedIn(scope: string): Promise<boolean> {
    await this.#starting;
    const isSignedIn = ((await readLastStarted(this.context.intents)) ?? scope) === scope;
    if (isSignedIn) this.#reported.delete(scope);
    if (isSignedIn || this.#reported.has(scope)) return isSignedIn;
    this.#reported.add(scope);
    this.context.report(
      new Error(
        `The outbox for scope "${scope}" is held: one for another scope has started since, so the cookies may be that account's. Call start() once this one is signed in again, or set canSend.`,
      ),
    );
    return false;
  }
}
