import { refuse } from '../../base/checks.js';
import type { Failure } from '../../base/failure.js';
import { onAbort, type Signal } from '../../base/limits.js';
import { type Call, headersOf } from '../../core/call/call.js';
import type { Context, PluginRequest } from '../../core/call/hooks.js';
import { type HeaderMap, mergeHeaders } from '../../http/request/headers.js';
import { headersForOtherOrigin } from '../../http/request/redirect.js';
import { changesKey, type Outgoing } from '../../http/request/request.js';

/** What plugins see of a request. Its costly members are made on first use. */
export class RequestView implements PluginRequest {
  readonly method: string;
  readonly url: string;
  readonly route: string;
  readonly scope: string | undefined;
  readonly context: Context;
  readonly entryId: string | undefined;
  readonly idempotencyKey: string | undefined;
  declare readonly attempt: number;

  readonly #call: Call;
  readonly #cancelled: Signal;
  #headers: { before: HeaderMap; now: Headers } | undefined;
  #signal: AbortSignal | undefined;

  constructor(call: Call, attempt: number | undefined, cancelled: Signal) {
    this.method = call.request.method;
    this.url = call.request.url.href;
    this.route = call.route;
    this.scope = call.settings.scope;
    this.context = call.context;
    this.entryId = call.settings.entryId;
    this.idempotencyKey = call.key?.value;
    if (attempt) this.attempt = attempt;
    this.#call = call;
    this.#cancelled = cancelled;
  }

  get id(): string {
    return this.#call.id();
  }

  get headers(): Headers {
    if (!this.#headers) {
      const before = headersOf(this.#call, this.#call.request);
      this.#headers = { before, now: new Headers(before) };
    }
    return this.#headers.now;
  }

  get signal(): AbortSignal {
    if (!this.#signal) {
      const controller = new AbortController();
      const abort = (failure: unknown): void => controller.abort((failure as Failure).members.cause);
      if (this.#cancelled.aborted) abort(this.#cancelled.reason);
      else onAbort([this.#cancelled], abort);
      this.#signal = controller.signal;
    }
    return this.#signal;
  }

  static writes(view: PluginRequest): boolean {
    return (view as RequestView).#call.writes;
  }

  /** The request with the plugins' changes. @throws TypeError if those must not be sent. */
  static changedRequest(view: RequestView): Outgoing {
    const { request } = view.#call;
    if (!view.#headers) return request;
    const { before, now } = view.#headers;
    const changed: [string, string?][] = [];
    now.forEach((value, name) => {
      if (value !== before[name]) changed.push([name, value]);
    });
    for (const name in before) if (!now.has(name)) changed.push([name]);
    const changes = mergeHeaders({}, changed, 'A plugin');
    if (changesKey(request, changes)) refuse(`A plugin must leave ${request.keyHeader} as it is.`);
    const sent = request.leftOrigin ? headersForOtherOrigin(changes) : changes;
    return { ...request, headers: Object.assign({}, request.headers, sent) };
  }
}
