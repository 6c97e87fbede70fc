export * from './under-intent.js';
