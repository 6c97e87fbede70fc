export { sqliteStore } from '../stores/sql/sqlite.js';
export type { SqliteDatabase } from '../stores/sql/sqlite-driver.js';
