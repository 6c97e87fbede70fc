/** undici 8 does not run on Node 20. `test/integration/runtimes/node-24.sh` runs the tests that need it. */
export const HAS_UNDICI_8 = Number.parseInt(process.versions.node, 10) >= 22;
