// Runs in Chromium.
import { createClient } from '../../../dist/index.js';
import { indexedDbStore } from '../../../dist/indexeddb.js';
import { repeat } from '../measure.js';
import { WORKLOADS } from './workloads.js';

/** So many records go in through the store, and the later half of them are the models for the rest. */
const REAL = 200;

function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.oncomplete = resolve;
    request.onerror = () => reject(request.error);
  });
}

/** How to copy a model under another name. The first entry of a lane is unlike the rest, so it is no model. */
const COPIERS = {
  async intents(db) {
    const [model] = await resultOf(db.transaction('intents').objectStore('intents').getAll(null, 1));
    return (writing, index) => writing.objectStore('intents').put({ ...model, name: `pay:${index}` });
  },
  async entries(db) {
    const reading = db.transaction(['entries', 'bodies']);
    const [rows, [body]] = await Promise.all(
      ['entries', 'bodies'].map((table) => resultOf(reading.objectStore(table).getAll())),
    );
    return (writing, index) => {
      const seq = index + 1;
      writing
        .objectStore('entries')
        .put({ ...rows[REAL / 2 + (index % (REAL / 2))], seq, id: crypto.randomUUID() });
      writing.objectStore('bodies').put(body, seq);
    };
  },
};

/** The store syncs each record to disk, which would take many minutes, so most are written around it. */
async function fill({ at, size }, table, add) {
  const real = await repeat(Math.min(size, REAL), add);
  const db = await resultOf(indexedDB.open(at));
  const copy = await COPIERS[table](db);
  for (let from = real; from < size; from += 5000) {
    const writing = db.transaction(db.objectStoreNames, 'readwrite');
    for (let index = from; index < Math.min(size, from + 5000); index++) copy(writing, index);
    await resultOf(writing);
  }
  db.close();
}

export function runWorkload({ name, places, input }) {
  const open = (place) => ({
    store: indexedDbStore(place.at),
    size: place.size,
    createClient,
    fill: (table, add) => fill(place, table, add),
  });
  return WORKLOADS[name](places.map(open), input);
}
