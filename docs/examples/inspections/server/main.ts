import { fileURLToPath } from 'node:url';
import { serve } from '@hono/node-server';
import { createApp } from './app.js';

// This file runs as dist/server.js.
const pathOf = (name: string) => fileURLToPath(new URL(name, import.meta.url));

const { PORT = 4290, DATA_DIR = 'node_modules/.cache/inspections' } = process.env;

const app = createApp({ publicFolder: pathOf('public'), dataFolder: DATA_DIR });

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(PORT) }, ({ port }) => {
  console.log(`Inspections is at http://127.0.0.1:${port}/ until you press Ctrl+C.`);
});
