export { openDatabase } from './database.js';
export { createGate } from './hooks.js';
export { seedOrders } from './orders.js';
export { startApi } from './server.js';
export { spawnApi } from './spawn.js';
