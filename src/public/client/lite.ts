import type { Slots } from '../../core/call/call.js';
import type { Transport } from '../../http/transport.js';
import { assembleClient } from './assemble.js';

/** The client with only the parts in `options.use`. `transport` is for the calls that name none. */
export function createLiteClient(transport: Transport, options?: object): object {
  return assembleClient({ transport, repeat }, options);
}

const repeat: Slots['repeat'] = async (step) => {
  for (;;) {
    const report = await step();
    if (report !== 'again') return report;
  }
};
