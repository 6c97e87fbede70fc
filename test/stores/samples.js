export const OWNER = '["https://api.test/v1","acme"]';
export const OTHER_OWNER = '["https://api.test/v1","acme2"]';
export const HOUR = 3_600_000;

/** Names that a careless store would cut short, mangle, take for SQL or confuse with each other. */
export const AWKWARD_NAMES = [
  ...['a', 'A', 'a ', 'a\0b', 'a\0c', 'a\\u0000b', '\ud800', '\ud801', '\u00e9', 'e\u0301', '💸'],
  ...['1', '1.0', '01', 'null', '%', '"', "'; --", '$1 ?', '\\', '__proto__'],
];

export function intent(name, members) {
  const createdAt = 1_800_000_000_000;
  return { version: 1, name, key: 'key', fingerprint: 'f', state: 'pending', uses: 1, createdAt, ...members };
}

export function entry(id, members) {
  return { id, lane: null, record: `{"of":${JSON.stringify(id)}}`, body: null, token: 'added', ...members };
}

export function change(members) {
  return { record: '{}', token: 'changed', reason: null, attempts: 1, doubtAt: null, delayMs: 0, ...members };
}

export const idsOf = (entries) => entries.map(({ id }) => id);

let claims = 0;

/** One owner's entries, with defaults for what a case does not care about. */
export function queueOf({ entries }, owner = OWNER) {
  const claim = (request) =>
    entries.claim(owner, { token: `claim-${++claims}`, leaseMs: HOUR, limit: 100, ...request });
  return {
    claim,
    claimIds: async (request) => idsOf((await claim(request)).entries),
    /** Adds each in turn, to one lane or to none. */
    async addAll(ids, lane = null) {
      for (const id of ids) await entries.add(owner, entry(id, { lane }));
    },
    add: (id, members, transaction) => entries.add(owner, entry(id, members), transaction),
    renew: (id, token, leaseMs) => entries.renew(owner, id, token, leaseMs),
    update: (id, token, members) => entries.update(owner, id, token, change(members)),
    remove: (id, token) => entries.remove(owner, id, token),
    get: (id) => entries.get(owner, id),
    list: (state, limit = Infinity, request = undefined) => entries.list(owner, state, limit, request),
    count: () => entries.count(owner).then(({ pending, parked }) => ({ pending, parked })),
    now: () => entries.now(),
    /** Resolves once the store's clock has passed `at`. */
    async pass(at) {
      while ((await entries.now()) <= at) await new Promise((resolve) => setTimeout(resolve, 1));
    },
  };
}
