import { connect } from './client.js';
import { compareWithNaiveLoop } from './payments.js';

export function showNoKeys(stage, say) {
  const api = connect(stage.baseUrl, 'no-keys', {
    idempotency: false,
    reconcile: {
      within: 1000,
      async check({ body: { reference }, signal }) {
        if (!reference) return { outcome: 'unknown' };
        const { data } = await api.get('payments', { query: { reference }, signal });
        const found = data.find((row) => row.reference === reference);
        return found ? { outcome: 'applied', data: found } : { outcome: 'not-applied' };
      },
    },
  });
  return compareWithNaiveLoop(stage, api, 'no-keys', say);
}
