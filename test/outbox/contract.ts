import type { Backend } from '../stores/backends.js';
import type { useMockApi } from '../support/mock-api.js';
import { crashContract } from './contract-crashes.js';
import { deliveryContract } from './contract-delivery.js';
import { parkingContract } from './contract-parking.js';

export type Answer = ReturnType<typeof useMockApi>['answer'];

/** What the outbox must do on every store. */
export function outboxContract(backend: Backend, answer: Answer) {
  deliveryContract(backend, answer);
  parkingContract(backend, answer);
  crashContract(backend);
}
