import { describe } from 'vitest';
import { bun, deno } from './runtimes.js';
import { testSqlite } from './sqlite-suite.js';

describe('bun:sqlite on Bun', () => testSqlite(bun, 'bun:sqlite'));
describe('node:sqlite on Deno', () => testSqlite(deno, 'node:sqlite'));
