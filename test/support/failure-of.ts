/** What a call rejects with. One that resolves fails the test. */
// biome-ignore lint/suspicious/noExplicitAny: tests read the members of whichever error they expect
export async function failureOf(call: Promise<unknown>): Promise<any> {
  const [settled] = await Promise.allSettled([call]);
  if (settled.status === 'fulfilled') throw new Error('Expected the call to fail, and it succeeded.');
  return settled.reason;
}
