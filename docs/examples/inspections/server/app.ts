import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { csrf } from 'hono/csrf';
import { openDatabase } from './database.js';
import { demoRoutes } from './demo.js';
import { createFaults } from './faults.js';
import { reportRoutes } from './reports.js';
import { sessionRoutes } from './sessions.js';

export function createApp({ publicFolder, dataFolder }: { publicFolder: string; dataFolder: string }) {
  const database = openDatabase(dataFolder);
  const faults = createFaults();

  return new Hono()
    .use(csrf())
    .use('/api/*', faults.middleware)
    .route('/api/session', sessionRoutes(database))
    .route('/api/reports', reportRoutes(database))
    .route('/demo', demoRoutes(database, faults))
    .use(serveStatic({ root: publicFolder }));
}
