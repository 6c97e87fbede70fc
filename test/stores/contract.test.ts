import { describe, expect, test } from 'vitest';
import { backends } from './backends.js';
import { storeContract } from './contract.js';

describe.each(Object.entries(backends))('%s', (_name, backend) => {
  for (const { name, run } of storeContract) test(name, () => run({ expect, open: backend() }));
});
