export { undiciTransport } from '../http/dispatcher/dispatcher.js';
