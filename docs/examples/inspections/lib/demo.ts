// The demo's accounts and faults. A real app has neither.

export const DEMO_ACCOUNTS = ['north-team', 'south-team'];

export const NETWORKS = ['working', 'unreliable', 'down'] as const;

export type Network = (typeof NETWORKS)[number];
