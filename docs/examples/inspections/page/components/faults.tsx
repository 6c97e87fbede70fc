// The demo's switch for faults. Leave this file out when you copy the app.
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { createClient } from 'surefetch/lite';
import { NETWORKS, type Network } from '../../lib/demo.js';
import { queryClient } from '../data/query-client.js';
import { useRoute } from '../data/route.js';
import { Dialog } from './common/dialog.js';
import { ErrorMessage } from './common/error-message.js';
import { Icon } from './common/icon.js';

const demo = createClient({ baseUrl: '/demo', retry: false });

const NETWORK_LABELS: Record<Network, [name: string, description: string]> = {
  working: ['Working', 'Every request gets through.'],
  unreliable: ['Unreliable', 'Each write loses its response, and then gets a 503.'],
  down: ['Down', 'Every connection to the API is dropped.'],
};

export function FaultsButton() {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button type="button" className="button quiet" onClick={() => setIsOpen(true)}>
        <Icon name="faults" /> Faults
      </button>
      {isOpen && (
        <Dialog title="Break something" onClose={() => setIsOpen(false)}>
          <NetworkSwitch />
          <ServerEvents />
        </Dialog>
      )}
    </>
  );
}

function NetworkSwitch() {
  const faults = useQuery({
    queryKey: ['faults'],
    queryFn: () => demo.get<{ network: Network }>('faults'),
    gcTime: 0,
  });
  const switching = useMutation({
    mutationFn: (network: Network) => demo.put('faults', { json: { network } }),
    onSuccess: () => void queryClient.invalidateQueries(),
  });
  if (!faults.data)
    return <ErrorMessage error={faults.error}>The demo server cannot be reached.</ErrorMessage>;

  return (
    <fieldset className="choices stacked">
      <legend>Network</legend>
      {NETWORKS.map((network) => (
        <label key={network}>
          <input
            type="radio"
            name="network"
            defaultChecked={network === faults.data.network}
            onChange={() => switching.mutate(network)}
          />
          <span>
            {NETWORK_LABELS[network][0]} <small className="muted">{NETWORK_LABELS[network][1]}</small>
          </span>
        </label>
      ))}
      <ErrorMessage error={switching.error}>The demo server cannot be reached.</ErrorMessage>
    </fieldset>
  );
}

function ServerEvents() {
  const { reportId } = useRoute();
  const event = useMutation({ mutationFn: (cause: () => Promise<string>) => cause() });

  async function editElsewhere() {
    await demo.post('reports/{reportId}/edit', { params: { reportId: reportId ?? '' } });
    return 'The server now has a newer version. Edit yours to get a conflict.';
  }

  async function endSession() {
    await demo.delete('session');
    void queryClient.invalidateQueries();
    return 'The server has ended your session.';
  }

  return (
    <fieldset className="events">
      <legend>On the server</legend>
      <button
        type="button"
        className="button"
        disabled={!reportId}
        onClick={() => event.mutate(editElsewhere)}
      >
        Edit the open report elsewhere
      </button>
      <button type="button" className="button" onClick={() => event.mutate(endSession)}>
        End my session
      </button>
      <p className="muted" role="status">
        {event.data ?? 'To get a report rejected, mark it unsafe and leave its notes empty.'}
      </p>
      <ErrorMessage error={event.error}>
        That needs the demo server, a session and a saved report.
      </ErrorMessage>
    </fieldset>
  );
}
