import { connect } from './client.js';
import { compareWithNaiveLoop } from './payments.js';

export function showNoKeys(stage, say) {
  const api = connect(stage.baseUrl, 'no-keys', {
    idempotency: false,
    reconcile: {
      within: 1000,
      async check({ body: { reference }, signal }) {
        const { data } = await api.get('payments', { query: { reference }, signal });
        return data.length > 0 ? { outcome: 'applied', data: data[0] } : { outcome: 'not-applied' };
      },
    },
  });
  return compareWithNaiveLoop(stage, api, 'no-keys', say);
}
