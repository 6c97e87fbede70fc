// Runs one scenario in a process of its own, and prints its result as the last line.
import process from 'node:process';
import { scenarios } from './scenarios.js';
import { sqliteScenarios } from './sqlite-scenarios.js';

const { scenario, input } = JSON.parse(process.argv.at(-1));
console.log(JSON.stringify(await { ...scenarios, ...sqliteScenarios }[scenario](input)));
