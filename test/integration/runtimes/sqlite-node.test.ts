import { isBuiltin } from 'node:module';
import { describe } from 'vitest';
import { node } from './runtimes.js';
import { testSqlite } from './sqlite-suite.js';

// This file runs twice: on Node 20, and through node-24.sh.
const driver = isBuiltin('node:sqlite') ? 'node:sqlite' : 'better-sqlite3';

describe(`${driver} on Node`, () => testSqlite(node, driver));
