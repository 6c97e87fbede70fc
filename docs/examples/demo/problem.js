import { defineProblem } from 'surefetch';
import { connect } from './client.js';

const Invalid = defineProblem('https://api.example.com/problems/validation');

export async function showProblem({ baseUrl }, say) {
  try {
    const json = { amount: -5, currency: 'XYZ', reference: 'order-0' };
    await connect(baseUrl, 'problem', { timeout: 10_000 }).post('payments', { json });
    return false;
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    say(`${error}`);
    say(`type      ${error.type}`);
    say(`outcome   ${error.outcome}`);
    for (const { path, detail } of error.fieldErrors) say(`${path.join('.').padEnd(10)}${detail}`);
    return error.outcome === 'not-applied' && error.fieldErrors.length === 2;
  }
}
