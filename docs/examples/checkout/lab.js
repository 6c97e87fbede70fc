// The switches that break the network, and a look at the server's own records. A real shop has neither.
import { createClient } from 'surefetch';

// They are kept in localStorage, so that every tab has the same network.
const switches = [...document.querySelectorAll('.switch input')];
const isOn = (name) => localStorage.getItem(`switch:${name}`) === 'true';

export const isSwitchedOffline = () => isOn('offline');

/** Tells the server's proxy which faults to play. */
export const faultSwitches = {
  call(request, next) {
    if (isSwitchedOffline() && request.method === 'GET') throw new Error('Offline is switched on.');
    const faults = switches.map(({ name }) => name).filter(isOn);
    request.headers.set('x-faults', faults.join());
    return next();
  },
};

export function watchSwitches(onChange) {
  function show() {
    for (const input of switches) input.checked = isOn(input.name);
  }
  for (const input of switches) {
    input.onchange = () => {
      localStorage.setItem(`switch:${input.name}`, input.checked);
      onChange();
    };
  }
  addEventListener('storage', show);
  show();
}

const backstage = createClient({ baseUrl: '/', retry: false, timeout: 3000 });

/** Returns `undefined` while the server is down. */
export const readLedger = (reference) =>
  backstage.get('ledger/{reference}', { params: { reference } }).catch(() => undefined);
