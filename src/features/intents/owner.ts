import type { Settings } from '../../core/call/call.js';
import { parseBaseUrl, rootOf } from '../../http/request/url.js';

/**
 * Whose intents and outbox entries a client sees. The base URL's query and userinfo are left out: they
 * may be credentials, which must not be stored, and whose rotation must not hide a pending key.
 */
export function ownerOf({ baseUrl, scope = '' }: Settings): string {
  return JSON.stringify([baseUrl === undefined ? '' : rootOf(parseBaseUrl(baseUrl)), scope]);
}

/** What the owners of all scopes under the client's base URL begin with. */
export function ownerPrefixOf(settings: Settings): string {
  return ownerOf({ ...settings, scope: '' }).slice(0, -'""]'.length);
}

export function scopeOf(owner: string): string {
  return JSON.parse(owner)[1];
}
