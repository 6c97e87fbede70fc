import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { jobRoutes } from './jobs.js';
import { orderRoutes } from './orders.js';
import { paymentRoutes } from './payments.js';
import { Problem, respond } from './problems.js';
import { receiptRoutes } from './receipts.js';

/** What a browser client needs. Tests override these to see what a misconfigured API does to it. */
const corsDefaults = {
  allowHeaders: ['Authorization', 'Content-Type', 'Idempotency-Key'],
  exposeHeaders: ['Idempotent-Replayed', 'Location', 'Retry-After'],
};

/** The HTTP surface: CORS, authentication, the routes, and a problem for every failure. */
export function createApp(services, corsOptions) {
  const app = new Hono();
  if (corsOptions) app.use(cors({ ...corsDefaults, ...corsOptions }));
  app.use(authenticate);
  for (const routes of [paymentRoutes, receiptRoutes, orderRoutes, jobRoutes])
    app.route('/v1', routes(services));

  app.notFound((c) => respond(c, new Problem('not-found').answer));
  app.onError((error, c) => {
    if (error instanceof Problem) return respond(c, error.answer);
    console.error(error);
    return respond(c, new Problem('internal').answer);
  });
  return app;
}

function authenticate(c, next) {
  const tenant = /^Bearer +(\S+)$/i.exec(c.req.header('Authorization') ?? '')?.[1];
  if (!tenant) {
    c.header('WWW-Authenticate', 'Bearer');
    throw new Problem('unauthorized');
  }
  c.set('tenant', tenant);
  return next();
}
