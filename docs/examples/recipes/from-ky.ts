import ky from 'ky';
import { createClient } from 'surefetch';

export const before = (prefixUrl: string, json: object) =>
  ky
    .create({ prefixUrl })
    .post('orders', { searchParams: { notify: true }, json })
    .json<{ id: string }>();

export const after = (baseUrl: string, json: object) =>
  createClient({ baseUrl }).post<{ id: string }>('orders', { query: { notify: true }, json });
