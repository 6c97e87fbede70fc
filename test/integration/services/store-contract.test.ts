import { describe, expect, test } from 'vitest';
import { storeContract } from '../../stores/contract.js';
import { ISOLATION_LEVELS, isolatedAs, usePostgres } from '../../stores/postgres-backend.js';

const postgres = usePostgres();

describe.each(ISOLATION_LEVELS)('postgres, by default %s', (level) => {
  for (const { name, run } of storeContract) {
    test(name, async () => run({ expect, open: await postgres.backend(isolatedAs(level)) }));
  }
});
