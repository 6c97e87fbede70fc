// The script of the page in to-fetch.test.ts.
import { outcomeOf, toFetch } from 'surefetch/fetch';
import { createClient } from 'surefetch/lite';

Object.assign(window, { outcomeOf, sdkFetch: toFetch(createClient({ baseUrl: '/api' })) });
