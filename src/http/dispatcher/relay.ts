import { isBlob } from '../../base/bytes.js';
import { ignore } from '../../base/quietly.js';
import type { Payload, TransportRequest } from '../transport.js';
import { DispatcherExchange } from './exchange.js';
import {
  type AnyFetchHandler,
  type FetchHandler,
  type ResponseController,
  withCurrentCallbacks,
} from './fetch-handler.js';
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

  dispatch({ method, origin, path, headers, body }: DispatchOptions, handler: AnyFetchHandler): boolean {
    const request = {
      ...this.#request,
      method,
      url: new URL(origin + path),
      headers: Object.fromEntries(
        Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
      ),
      body: this.#unchangedBlob() ?? body ?? undefined,
    };
    // `fetch` resends a request after a 421 by itself.
    const exchange = new DispatcherExchange(this.#dispatcher, request, { resends: false });
    void this.#forward(exchange, withCurrentCallbacks(handler));
    return true;
  }

  /** `fetch` keeps a copy of all that is read from its body, so a Blob that no wrapper has seen is read directly. */
  #unchangedBlob(): Payload | undefined {
    const { body, fetch = globalThis.fetch } = this.#request;
    return isBlob(body) && isNodesFetch(fetch) ? body : undefined;
  }

  async #forward(exchange: DispatcherExchange, handler: FetchHandler): Promise<void> {
    const controller = new ExchangeController(exchange);
    try {
      handler.onRequestStart(controller);
      const head = await exchange.head;
      this.encoding = head.header('content-encoding');
      const headers = [...head.headers].filter(([name]) => name !== 'content-encoding');
      controller.rawHeaders = headers.flat().map((field) => Buffer.from(field, 'latin1'));
      handler.onResponseStart(controller, head.status, Object.fromEntries(headers), head.statusText ?? '');
      // `fetch` fails to resend unless the 421 response has ended, so its body is dropped.
      if (head.status === MISDIRECTED) exchange.cancel();
      else await forwardBody(exchange, handler, controller);
      handler.onResponseEnd(controller);
    } catch (error) {
      exchange.cancel(error);
      // On an error, `fetch` drops whatever it has not yet returned, even the head.
      await afterPendingIo();
      handler.onResponseError(controller, error);
    }
  }
}

async function forwardBody(
  exchange: DispatcherExchange,
  handler: FetchHandler,
  controller: ExchangeController,
): Promise<void> {
  for await (const chunk of exchange.chunks()) {
    handler.onResponseData(controller, chunk);
    await controller.resumed;
  }
}

/** Lets `fetch` pause, resume and abort an exchange. */
class ExchangeController implements ResponseController {
  rawHeaders: Buffer[] = [];
  resumed: Promise<void> | undefined;
  resume: () => void = ignore;
  readonly #exchange: DispatcherExchange;

  constructor(exchange: DispatcherExchange) {
    this.#exchange = exchange;
  }

  pause(): void {
    this.resumed = new Promise((resolve) => {
      this.resume = resolve;
    });
  }

  abort(reason: Error): void {
    this.#exchange.cancel(reason);
    this.resume();
  }
}
