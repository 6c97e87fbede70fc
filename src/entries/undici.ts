export { undiciTransport } from '../transport/undici.js';
