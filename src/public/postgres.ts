export { type PostgresStore, postgresStore } from '../stores/sql/postgres.js';
export type { PostgresPool } from '../stores/sql/postgres-connection.js';
