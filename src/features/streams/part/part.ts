import type { Slots } from '../../../core/call/call.js';
import type { Part, PartOf } from '../../../core/options/part.js';
import { monitor } from './monitor.js';
import { STREAMS_OPTIONS } from './options.js';
import { receiveStream } from './response-stream.js';

const part: PartOf<Slots> = {
  name: 'withStreams',
  options: STREAMS_OPTIONS,
  provides: { monitor, receiveStream },
};

/** Adds progress, `idleTimeout`, `as: 'stream'` and stream bodies to a lite client. */
export const withStreams: Part = part;
