import type { Controller } from './undici.js';

export interface ResponseController extends Controller {
  /** Alternating names and values. */
  readonly rawHeaders: Buffer[];
}

/** The callbacks by which the `fetch` of undici 8 receives a response from a dispatcher. */
export interface FetchHandler {
  onRequestStart(controller: Controller): void;
  onResponseStart(
    controller: ResponseController,
    status: number,
    headers: Record<string, string>,
    text: string,
  ): void;
  onResponseData(controller: Controller, chunk: Uint8Array): void;
  onResponseEnd(controller: Controller): void;
  onResponseError(controller: Controller, error: unknown): void;
}

/** The callbacks of undici 6 and 7. */
interface OldFetchHandler {
  onConnect(abort: (reason: Error) => void): void;
  onHeaders(status: number, rawHeaders: Buffer[], resume: () => void, text: string): void;
  /** `false` asks for a pause. */
  onData(chunk: Uint8Array): boolean | undefined;
  onComplete(): void;
  onError(error: unknown): void;
}

export type AnyFetchHandler = FetchHandler | OldFetchHandler;

export function withCurrentCallbacks(handler: AnyFetchHandler): FetchHandler {
  if ('onRequestStart' in handler) return handler;
  return {
    onRequestStart: (controller) => handler.onConnect((reason) => controller.abort(reason)),
    onResponseStart(controller, status, _headers, text) {
      handler.onHeaders(status, controller.rawHeaders, () => controller.resume(), text);
    },
    onResponseData(controller, chunk) {
      if (handler.onData(chunk) === false) controller.pause();
    },
    onResponseEnd: () => handler.onComplete(),
    onResponseError: (_, error) => handler.onError(error),
  };
}
