import * as is from '../../base/checks.js';
import type { ProblemError } from '../../base/errors.js';
import { isObject } from '../../base/json.js';
import { defaultsOf, type OptionTable, type Resolved, rulesOf } from '../../base/option-table.js';
import type { Settings } from '../../core/call/call.js';
import type { ReconcileSettings } from '../writes/reconciler.js';

export interface IdempotencyOptions {
  /** @default 'Idempotency-Key' */
  header?: string | undefined;
  /** The IETF draft quotes the key; most vendors expect no quotes. @default 'quoted' */
  format?: 'quoted' | 'bare' | undefined;
  /** Sends the key as this member of the JSON body, and not as a header. */
  field?: string | undefined;
  /** How long the server remembers a key, in milliseconds. @default 30 minutes */
  retention?: number | undefined;
  /** Whether a failure means that the first request is still running. @default a 409 or 423 does */
  inProgress?: ((error: ProblemError) => boolean | undefined) | undefined;
  /** A path that issues message ids. Each POST first gets a `Location` from it, and is then sent there. */
  reserve?: string | undefined;
}

/** `retention` has its default in `retentionOf`, since an outbox must know whether it was stated. */
interface IdempotencyDefaults {
  header: string;
  format: 'quoted' | 'bare';
}

const IDEMPOTENCY_OPTIONS: OptionTable<IdempotencyOptions, IdempotencyDefaults> = {
  header: { rule: is.token, default: 'Idempotency-Key' },
  format: { rule: is.oneOf('quoted', 'bare'), default: 'quoted' },
  field: { rule: is.text },
  retention: { rule: is.positive },
  inProgress: { rule: is.syncCallback },
  reserve: { rule: is.text },
};

/** The default is the shortest time for which a well-known API remembers a key. */
export function retentionOf({ idempotency }: KeySettings): number {
  return idempotency.retention ?? 30 * 60_000;
}

export function keyHeaderOf({ idempotency }: KeySettings): string {
  return idempotency.header.toLowerCase();
}

export interface KeyOptions {
  /**
   * Declares that the server honours idempotency keys, so writes get one. With `false`, a key header of your own
   * is sent, but the write counts as having no key.
   * @default writes get no key, and a key header of your own counts as one
   */
  idempotency?: boolean | IdempotencyOptions | undefined;
}

interface KeyDefaults {
  /** `declared` is unset until the option is given. A `false` keeps the members that say how keys are sent. */
  idempotency: Resolved<IdempotencyOptions, IdempotencyDefaults> & { declared?: boolean };
}

export const KEY_OPTIONS: OptionTable<KeyOptions, KeyDefaults> = {
  idempotency: {
    rule: ['a boolean or an object', (value) => typeof value === 'boolean' || isObject(value)],
    default: defaultsOf(IDEMPOTENCY_OPTIONS),
    merge(outer, given) {
      const stated = is.checkAll('idempotency.', isObject(given) ? given : {}, rulesOf(IDEMPOTENCY_OPTIONS));
      return { ...outer, ...stated, declared: given !== false };
    },
  },
};

export interface KeyCallOptions {
  /** Your own key. It declares that the server honours keys for this call. */
  idempotencyKey?: string | undefined;
  /** Names this write, so that its key survives a crash. Needs `store` and `idempotency`. */
  intent?: string | undefined;
}

export const KEY_CALL_OPTIONS: OptionTable<Omit<KeyCallOptions, 'intent'>> = {
  idempotencyKey: { rule: is.text },
};

export type KeySettings = Settings & KeyDefaults & KeyCallOptions & ReconcileSettings;

/** @throws TypeError if every write of a client with these settings would have the same key. */
export function checkClientHeaders(settings: KeySettings): void {
  if (settings.headers[keyHeaderOf(settings)] !== undefined) {
    is.refuse(`headers must not set ${keyHeaderOf(settings)} on a client: all writes would share one key.`);
  }
}
