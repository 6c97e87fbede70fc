export const SCHEMA = `
CREATE TABLE IF NOT EXISTS surefetch_intents (
  owner TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  key TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  state TEXT NOT NULL,
  uses INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (owner, name)
);
CREATE TABLE IF NOT EXISTS surefetch_outbox (
  seq INTEGER PRIMARY KEY,
  owner TEXT NOT NULL,
  id TEXT NOT NULL,
  lane TEXT,
  token TEXT NOT NULL,
  reason TEXT,
  attempts INTEGER NOT NULL DEFAULT 0,
  doubt_at INTEGER,
  added_at INTEGER NOT NULL,
  due_at INTEGER,
  record TEXT NOT NULL,
  body BLOB,
  UNIQUE (owner, id)
);
CREATE INDEX IF NOT EXISTS surefetch_outbox_owner ON surefetch_outbox (owner);
CREATE INDEX IF NOT EXISTS surefetch_outbox_due ON surefetch_outbox (owner, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_lane ON surefetch_outbox (owner, lane) WHERE lane IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_parked ON surefetch_outbox (owner) WHERE reason IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_any_due ON surefetch_outbox (due_at + 0) WHERE due_at + 0 IS NOT NULL;
CREATE TRIGGER IF NOT EXISTS surefetch_outbox_advance AFTER DELETE ON surefetch_outbox
WHEN old.lane IS NOT NULL
BEGIN
  UPDATE surefetch_outbox SET due_at = added_at
  WHERE seq = (SELECT min(seq) FROM surefetch_outbox WHERE owner = old.owner AND lane = old.lane) AND seq > old.seq;
END;`;
