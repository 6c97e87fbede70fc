export { indexedDbStore } from '../stores/indexeddb/indexeddb.js';
