import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { onTestFinished } from 'vitest';
import { installPackage } from '../runtimes/project.js';

const here = import.meta.dirname;
const modules = join(here, 'node_modules');

/** Runs the everyday calls as a user's test, in a new project with no configuration file. */
function inRunner(format: 'cjs' | 'esm', program: string, ...flags: string[]) {
  return async (options: object) => {
    const cwd = installPackage(format === 'esm' ? 'module' : 'commonjs', onTestFinished);
    const outfile = join(cwd, 'calls.test.js');
    const entryPoints = [join(here, 'programs/runner-spec.js')];
    buildSync({ entryPoints, outfile, format, bundle: true, packages: 'external', platform: 'node' });
    const env = { PATH: process.env.PATH, OPTIONS: JSON.stringify(options) };
    await promisify(execFile)(process.execPath, [join(modules, program), ...flags], { cwd, env });
    return JSON.parse(readFileSync(join(cwd, 'results.json'), 'utf8'));
  };
}

export const inVitest = (environment: string) =>
  inRunner('esm', 'vitest/vitest.mjs', 'run', '--globals', `--environment=${environment}`);

export const inJest = (environment?: string) =>
  inRunner('cjs', 'jest/bin/jest.js', ...(environment ? [`--env=${join(modules, environment)}`] : []));
