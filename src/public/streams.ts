export type { AnyClient } from '../features/streams/client.js';
export { download } from '../features/streams/download.js';
export type { ServerSentEvent } from '../features/streams/event-parser.js';
export { type EventsOptions, events } from '../features/streams/events.js';
export { type LinesOptions, lines } from '../features/streams/lines.js';
export { type PollOptions, poll } from '../features/streams/poll.js';
export type { StreamOptions } from '../features/streams/streamed-call.js';
export { type UploadOptions, upload } from '../features/streams/upload.js';
