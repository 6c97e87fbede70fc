-- What format version 1 stores. Users hold data like this, so this file never changes.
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
CREATE TRIGGER IF NOT EXISTS surefetch_outbox_advance AFTER DELETE ON surefetch_outbox
WHEN old.lane IS NOT NULL
BEGIN
  UPDATE surefetch_outbox SET due_at = added_at
  WHERE seq = (SELECT min(seq) FROM surefetch_outbox WHERE owner = old.owner AND lane = old.lane) AND seq > old.seq;
END;

INSERT INTO surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at)
VALUES ('["https://api.test/v1","acme"]', 'pay:é', 1, '11111111-1111-4111-8111-111111111111', '82e5e624-af99-5f8c-94dc-d25122799da3', 'pending', 1, 1700000000000);
INSERT INTO surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at)
VALUES ('["https://api.test/v1","acme"]', 'receipt', 1, '22222222-2222-4222-8222-222222222222', '358c6c7e-6a14-5257-a815-3d83e3d50e00', 'done', 1, 1700000000000);
INSERT INTO surefetch_outbox (seq, owner, id, lane, token, reason, attempts, doubt_at, added_at, due_at, record, body)
VALUES (1, '["https://api.test/v1","acme"]', 'in-doubt', 'order', 'd306f2a7-a7a6-4cea-abaa-4077275d2acb', NULL, 1, 1700000000000, 1700000000000, 1700000000000, '{"version":1,"method":"POST","route":"orders/{id}/pay","target":"orders/7/pay?notify=true","headers":{"x-reason":"gift","content-type":"application/json"},"bodyKind":"json","bodySize":12,"meta":{"order":7},"key":"33333333-3333-4333-8333-333333333333","applied":false,"problem":{"status":503,"type":"about:blank","extensions":{},"fieldErrors":[]}}', x'7b22616d6f756e74223a357d');
INSERT INTO surefetch_outbox (seq, owner, id, lane, token, reason, attempts, doubt_at, added_at, due_at, record, body)
VALUES (2, '["https://api.test/v1","acme"]', 'behind', 'order', '8f25ac26-96fa-4de4-b6c0-7ece2316bc4c', NULL, 0, NULL, 1700000000000, NULL, '{"version":1,"method":"PUT","route":"notes/1","target":"notes/1","headers":{},"bodyKind":"bytes","bodySize":2}', x'00ff');
INSERT INTO surefetch_outbox (seq, owner, id, lane, token, reason, attempts, doubt_at, added_at, due_at, record, body)
VALUES (3, '["https://api.test/v1","acme"]', 'parked', NULL, '7ecfe493-1457-4f2f-893c-5d66d496d2dd', 'rejected', 1, NULL, 1700000000000, NULL, '{"version":1,"method":"POST","route":"refunds","target":"refunds","headers":{"content-type":"text/plain;charset=UTF-8"},"bodyKind":"text","bodySize":4,"key":"44444444-4444-4444-8444-444444444444","applied":false,"problem":{"status":400,"type":"about:blank","title":"Too late","extensions":{},"fieldErrors":[]}}', x'74657874');
