import { onAbort } from '../../../base/limits.js';
import type { Owners } from '../../../stores/store.js';
import { endBackoffs, hurryFromFuture } from '../entry/hurry.js';
import type { Setup } from '../setup.js';
import { Gates } from './gates.js';
import { Loop, type Run } from './loop.js';
import { Polling } from './polling.js';
import { DueScopes } from './scopes.js';
import { Session } from './session.js';

/** How long `stop` waits for the entries of aborted attempts to be stored. */
const GRACE_MS = 1000;

/** Starts, flushes and stops the loop of one outbox. */
export class Worker {
  readonly gates: Gates;

  readonly #setup: Setup;
  readonly #session: Session;
  readonly #loop: Loop;
  #started: Polling | undefined;
  /** Counts the stops, so that a flush which is still preparing can notice one. */
  #stops = 0;

  constructor(setup: Setup) {
    this.gates = new Gates(setup);
    this.#setup = setup;
    this.#session = new Session(setup);
    this.#loop = new Loop(setup, this.gates, this.#session);
  }

  start(): void {
    this.#session.start();
    this.gates.hurry();
    this.#started?.scopes.visitAll();
    if (this.#started) return;
    this.#started = new Polling(this.#setup, this.gates, this.#createScopes());
    this.#loop.add(this.#started);
  }

  /** Sends what is due now, and counts the deliveries. An entry that fails or is added comes due later. */
  async flush({ now }: { now: boolean }): Promise<number> {
    const { entries, owners } = this.#setup;
    const stops = this.#stops;
    const isInCallback = await this.#loop.deliveries.callbacks.isCaller();
    await Promise.all([this.gates.refresh(0), hurryFromFuture(this.#setup, owners())]);
    if (now) {
      await endBackoffs(this.#setup, owners());
      this.gates.hurry();
    }
    const cutoff = await entries.now();
    if (stops !== this.#stops) return 0;
    if (!isInCallback) return this.#sendDueBy(cutoff);

    // A callback holds a slot, so it cannot wait for the slots. The runs in progress do its work.
    for (const run of this.#loop.runs) {
      run.cutoff &&= cutoff;
      run.scopes.visitAll();
    }
    return 0;
  }

  async stop(signal: AbortSignal | undefined, signOut: boolean): Promise<void> {
    // The sign-out is stored while the attempts finish, so that other tabs stop sending at once.
    const results = await Promise.allSettled([this.#drain(signal), this.#session.stop({ signOut })]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  async #drain(signal: AbortSignal | undefined): Promise<void> {
    const loop = this.#loop;
    const { deliveries, progress } = loop;
    this.#stops++;
    this.#started?.stop();
    this.#started = undefined;
    for (const run of loop.runs) run.isWanted = false;
    deliveries.halt();
    loop.wake();

    const isDrained = (butForCallbacks: boolean): boolean =>
      !loop.isWindingDown && deliveries.isDrained({ butForCallbacks });
    const stopListening = onAbort(signal ? [signal] : [], () => progress.notify());
    const isInCallback = signal?.aborted || (await deliveries.callbacks.isCaller());
    await progress.until(() => isDrained(isInCallback) || !!signal?.aborted);
    stopListening();
    if (!signal?.aborted) return;
    deliveries.abort();
    await progress.until(() => isDrained(false), GRACE_MS);
  }

  /** `owner` may have an entry due. */
  visit(owner: string): void {
    this.#started?.scopes.visit(owner);
  }

  async onDiscarded(owner: string, id: string): Promise<void> {
    this.#loop.deliveries.abandon(owner, id);
    await this.#loop.deliveries.dependents.onGone(owner, id);
  }

  async resume(owners: Owners): Promise<void> {
    await this.gates.resume(owners);
    await endBackoffs(this.#setup, owners, { evenIfAsked: true });
    this.#started?.scopes.visitAll();
  }

  #createScopes(): DueScopes {
    return new DueScopes(this.#setup, this.#session, () => this.#loop.wake());
  }

  #sendDueBy(cutoff: number): Promise<number> {
    return new Promise((resolve, reject) => {
      const errors: unknown[] = [];
      let delivered = 0;
      const run: Run = {
        scopes: this.#createScopes(),
        cutoff,
        isWanted: true,
        onDelivered: () => delivered++,
        onError(error) {
          errors.push(error);
          run.isWanted = false;
        },
        onEnd: () => (errors.length > 0 ? reject(errors[0]) : resolve(delivered)),
      };
      this.#loop.add(run);
    });
  }
}
