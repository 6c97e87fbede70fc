export { undiciTransport } from '../http/dispatcher/transports.js';
