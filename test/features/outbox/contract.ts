import type { Backend } from '../../stores/backends.js';
import type { useMockApi } from '../../support/mock-api.js';
import { crashContract } from './contract-crashes.js';
import { deliveryContract } from './contract-delivery.js';
import { intentContract } from './contract-intents.js';
import { keylessContract } from './contract-keyless.js';
import { laterContract } from './contract-later.js';
import { operatorContract } from './contract-operator.js';
import { parkingContract } from './contract-parking.js';
import { retryAllContract } from './contract-retry-all.js';
import { scopeContract } from './contract-scopes.js';
import { upkeepContract } from './contract-upkeep.js';

export type Answer = ReturnType<typeof useMockApi>['answer'];

/** What the outbox must do on every store. */
export function outboxContract(backend: Backend, answer: Answer) {
  deliveryContract(backend, answer);
  parkingContract(backend, answer);
  scopeContract(backend, answer);
  intentContract(backend, answer);
  laterContract(backend, answer);
  upkeepContract(backend, answer);
  operatorContract(backend, answer);
  retryAllContract(backend, answer);
  keylessContract(backend, answer);
  crashContract(backend);
}
