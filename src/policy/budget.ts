/**
 * How many retries have failed lately, by origin. A retry is charged when it fails and not when it
 * starts, so a burst of calls that each fail once costs nothing, while an outage soon stops all retries.
 */
export type Budget = Map<string, number>;

const MAX_DEBT = 80;
const REFILL_PER_SUCCESS = 0.5;

export function hasBudget(budget: Budget, origin: string): boolean {
  return (budget.get(origin) ?? 0) < MAX_DEBT;
}

export function chargeBudget(budget: Budget, origin: string): void {
  budget.set(origin, Math.min(MAX_DEBT, (budget.get(origin) ?? 0) + 1));
}

export function refillBudget(budget: Budget, origin: string): void {
  const debt = (budget.get(origin) ?? 0) - REFILL_PER_SUCCESS;
  if (debt > 0) budget.set(origin, debt);
  else budget.delete(origin);
}
