export { xhrTransport } from '../http/xhr.js';
