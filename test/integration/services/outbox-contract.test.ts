import { outboxContract } from '../../features/outbox/contract.js';
import { usePostgres } from '../../stores/postgres-backend.js';
import { useMockApi } from '../../support/mock-api.js';

const postgres = usePostgres();

outboxContract(() => postgres.backend(), useMockApi().answer);
