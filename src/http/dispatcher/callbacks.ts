// A dispatcher reports a response to a handler's callbacks. undici 7 renamed them, and undici 8 dropped the old names.

/** Alternating names and values. The values of a repeated header may come as one array. */
export type RawHeaders = (Buffer | string | (Buffer | string)[])[];

type ParsedHeaders = Record<string, string | string[]>;

export interface OldCallbacks {
  /** Called just before the first byte is written. */
  onConnect(abort: (reason: Error) => void): void;
  onHeaders(status: number, rawHeaders: RawHeaders, resume: () => void, statusText?: string): void;
  /** `false` asks for a pause. */
  onData(chunk: Uint8Array): boolean | undefined;
  onComplete(): void;
  onError(error: Error): void;
}

export interface NewCallbacks {
  onRequestStart(controller: Controller): void;
  onResponseStart(controller: Controller, status: number, headers: ParsedHeaders, statusText?: string): void;
  onResponseData(controller: Controller, chunk: Uint8Array): void;
  onResponseEnd(controller: Controller): void;
  onResponseError(controller: Controller, error: Error): void;
}

export interface Controller {
  abort(reason: Error): void;
  pause(): void;
  resume(): void;
}

/** New callbacks that call the old ones of `handler`. */
export function newCallbacksFor(handler: OldCallbacks, toRaw = rawHeadersOf): NewCallbacks {
  return {
    onRequestStart: (controller) => handler.onConnect((reason) => controller.abort(reason)),
    onResponseStart: (controller, status, headers, statusText) =>
      handler.onHeaders(status, toRaw(headers), () => controller.resume(), statusText),
    onResponseData(controller, chunk) {
      if (handler.onData(chunk) === false) controller.pause();
    },
    onResponseEnd: () => handler.onComplete(),
    onResponseError: (_, error) => handler.onError(error),
  };
}

function rawHeadersOf(headers: ParsedHeaders): RawHeaders {
  const raw: RawHeaders = [];
  for (const [name, value] of Object.entries(headers)) raw.push(name, value);
  return raw;
}
