import type { AnyOptionTable } from '../../base/option-table.js';
import type { Call } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import type { Result } from '../../core/call/hooks.js';
import type { Repeat } from '../../core/call/repeat.js';
import { applyClientOptions, applyOptions, defaultSettings } from '../../core/options/settings.js';
import { authenticate } from '../../features/auth/auth.js';
import { runPlain } from '../../features/keys/plain.js';
import { type KeyPlan, planKey } from '../../features/keys/plan.js';
import { type ClientSettings, SETTINGS } from '../../features/options.js';
import type { Transport } from '../../http/transport.js';

/** What one feature adds to a client. */
export interface Part {
  /** Its options for a client or a call, and those for a call alone. */
  readonly options?: AnyOptionTable;
  readonly callOptions?: AnyOptionTable;
  /** @throws TypeError if a client must not have these settings. */
  check?(settings: ClientSettings): void;
  /**
   * Runs a call whose key is this part's to give, and leaves any other to the parts after it.
   * @throws TypeError for a caller's mistake, with nothing sent.
   */
  run?(call: Call<ClientSettings>, plan: KeyPlan): Promise<Result> | undefined;
  /** What the client has beside its verbs. */
  members?(settings: ClientSettings): object;
}

/** All that sets one kind of client apart from another. */
export interface Blueprint {
  readonly parts: readonly Part[];
  /** For the calls that name none. */
  readonly transport: Transport;
  readonly repeat: Repeat;
}

/** @throws TypeError that names a bad option. */
export function assembleClient({ parts, transport, repeat }: Blueprint, options?: object): object {
  const defaults = defaultSettings<ClientSettings>({
    options: Object.assign({}, ...parts.map((part) => part.options)),
    callOptions: Object.assign({}, ...parts.map((part) => part.callOptions)),
    transport,
    authenticate,
    repeat,
  });
  return derive(parts, defaults, options);
}

function derive(parts: readonly Part[], base: ClientSettings, clientOptions?: object): object {
  const settings = applyClientOptions(base, clientOptions);
  for (const part of parts) part.check?.(settings);

  const request = (method: string, path: string | URL, options?: object): Promise<Result> => {
    try {
      return run(parts, createCall(applyOptions(settings, options), method, path));
    } catch (mistake) {
      return Promise.reject(mistake);
    }
  };
  // No async function, whose frame each of a large batch's waiting calls would keep.
  const verb = (method: string) => (path: string | URL, options?: object) =>
    request(method, path, options).then(dataOf);
  const client = {
    get: verb('GET'),
    head: verb('HEAD'),
    options: verb('OPTIONS'),
    post: verb('POST'),
    put: verb('PUT'),
    patch: verb('PATCH'),
    delete: verb('DELETE'),
    request,
    extend: (options: object) => derive(parts, settings, options),
    [SETTINGS]: settings,
  };
  return Object.assign(client, ...parts.map((part) => part.members?.(settings)));
}

const dataOf = ({ data }: Result): unknown => data;

function run(parts: readonly Part[], call: Call<ClientSettings>): Promise<Result> {
  const plan = planKey(call);
  for (const part of parts) {
    const running = part.run?.(call, plan);
    if (running) return running;
  }
  return runPlain(call, plan);
}
