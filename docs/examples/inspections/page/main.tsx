import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './components/app.js';
import { queryClient } from './data/query-client.js';
import { watchSession } from './data/session.js';

// Without the service worker the app still works, but it needs the network to load.
navigator.serviceWorker?.register('/service-worker.js').catch(console.warn);

watchSession();

createRoot(document.getElementById('app') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
