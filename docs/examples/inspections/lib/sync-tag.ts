// The page names an account in a Background Sync tag, and the service worker reads the name back.
const PREFIX = 'outbox:';

export const syncTagOf = (account: string): string => PREFIX + account;

export const accountOf = (tag: string): string | undefined =>
  tag.startsWith(PREFIX) ? tag.slice(PREFIX.length) : undefined;
