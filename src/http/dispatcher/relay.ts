import { isBlob } from '../../base/bytes.js';
import { ignore } from '../../base/quietly.js';
import type { TransportRequest } from '../transport.js';
import { type NewCallbacks, newCallbacksFor, type OldCallbacks } from './callbacks.js';
import { DispatcherExchange } from './exchange.js';
import { MISDIRECTED } from './handler.js';
import { afterPendingIo } from './turn.js';
import { type Dispatcher, isNodesFetch } from './undici.js';

/** A request as Node's `fetch` passes it to a dispatcher. */
interface DispatchOptions {
  method: string;
  origin: string;
  path: string;
  headers: Record<string, string>;
  body: AsyncIterable<Uint8Array> | null;
}

/**
 * A dispatcher for Node's `fetch`, which sends each request as the default transport would. So a call that goes
 * through `fetch` still reports its upload, fails on a truncated body, and can use any version of undici.
 */
export class Relay implements Dispatcher {
  /** The Content-Encoding of the last response. The relay decodes the body, so it hides the header from `fetch`. */
  encoding: string | null = null;
  readonly #dispatcher: Dispatcher;
  readonly #request: TransportRequest;

  constructor(dispatcher: Dispatcher, request: TransportRequest) {
    this.#dispatcher = dispatcher;
    this.#request = request;
  }

  dispatch(options: DispatchOptions, handler: OldCallbacks | NewCallbacks): boolean {
    const { body, fetch = globalThis.fetch } = this.#request;
    const headers: Record<string, string> = {};
    for (const [name, value] of Object.entries(options.headers)) headers[name.toLowerCase()] = value;
    const request = {
      ...this.#request,
      method: options.method,
      url: new URL(options.origin + options.path),
      headers,
      // `fetch` keeps a copy of all that is read from its body, so a Blob that no wrapper has seen is read directly.
      body: isNodesFetch(fetch) && isBlob(body) ? body : (options.body ?? undefined),
    };
    // `fetch` resends a request after a 421 by itself.
    void this.#forward(new DispatcherExchange(this.#dispatcher, request, { resends: false }), handler);
    return true;
  }

  async #forward(exchange: DispatcherExchange, given: OldCallbacks | NewCallbacks): Promise<void> {
    let resumed: Promise<void> | undefined;
    const controller = {
      rawHeaders: [] as Buffer[],
      resume: ignore,
      pause() {
        resumed = new Promise((resolve) => {
          controller.resume = resolve;
        });
      },
      abort(reason: Error) {
        exchange.cancel(reason);
        controller.resume();
      },
    };
    const handler = 'onRequestStart' in given ? given : newCallbacksFor(given, () => controller.rawHeaders);
    try {
      handler.onRequestStart(controller);
      const head = await exchange.head;
      this.encoding = head.header('content-encoding');
      const fields = head.fields().filter(([name]) => name !== 'content-encoding');
      for (const [name, value] of fields)
        controller.rawHeaders.push(Buffer.from(name), Buffer.from(value, 'latin1'));
      handler.onResponseStart(controller, head.status, Object.fromEntries(fields), head.statusText);
      // `fetch` fails to resend unless the 421 response has ended, so its body is dropped.
      if (head.status === MISDIRECTED) exchange.cancel();
      else {
        for await (const chunk of exchange.chunks()) {
          handler.onResponseData(controller, chunk);
          await resumed;
        }
      }
      handler.onResponseEnd(controller);
    } catch (error) {
      exchange.cancel(error);
      // On an error, `fetch` drops whatever it has not yet returned, even the head.
      await afterPendingIo();
      handler.onResponseError(controller, error as Error);
    }
  }
}
