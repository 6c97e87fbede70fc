/** How many times larger the tests that kill processes are. `npm run test:soak` sets it before a release. */
export const SOAK = Number(process.env.SOAK ?? 1);
