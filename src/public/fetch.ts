export { outcomeOf } from '../features/fetch/outcome.js';
export { type ToFetchOptions, toFetch } from '../features/fetch/to-fetch.js';
