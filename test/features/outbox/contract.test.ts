import { describe } from 'vitest';
import { backends } from '../../stores/backends.js';
import { useMockApi } from '../../support/mock-api.js';
import { outboxContract } from './contract.js';

const { answer } = useMockApi();

describe.each(Object.entries(backends))('on %s', (_name, backend) => outboxContract(backend, answer));
