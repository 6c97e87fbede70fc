// Runs the app under Vite's development server, and prints its URL.
import { sveltekit } from '@sveltejs/kit/vite';
import { createServer } from 'vite';

const server = await createServer({
  plugins: [sveltekit()],
  logLevel: 'silent',
  optimizeDeps: { noDiscovery: true },
  server: { host: '127.0.0.1', port: 0, ws: false, watch: null },
});
await server.listen();
console.log(server.resolvedUrls.local[0]);
