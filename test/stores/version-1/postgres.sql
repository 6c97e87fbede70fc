-- What format version 1 stores. Users hold data like this, so this file never changes.
CREATE TABLE surefetch_intents (
  owner text NOT NULL,
  name text NOT NULL,
  version integer NOT NULL,
  key text NOT NULL,
  fingerprint text NOT NULL,
  state text NOT NULL,
  uses integer NOT NULL,
  created_at bigint NOT NULL,
  PRIMARY KEY (owner, name)
);

CREATE TABLE surefetch_outbox (
  seq bigint GENERATED ALWAYS AS IDENTITY,
  owner text NOT NULL,
  id text NOT NULL,
  lane text,
  place text NOT NULL,
  token text NOT NULL,
  reason text,
  attempts integer NOT NULL DEFAULT 0,
  doubt_at bigint,
  added_at bigint NOT NULL,
  due_at bigint,
  record text NOT NULL,
  body bytea,
  PRIMARY KEY (id, owner)
);
CREATE INDEX surefetch_outbox_due ON surefetch_outbox (owner, due_at, seq)
  WHERE due_at IS NOT NULL;
CREATE INDEX surefetch_outbox_parked ON surefetch_outbox (owner, seq)
  WHERE reason IS NOT NULL;
CREATE INDEX surefetch_outbox_arriving ON surefetch_outbox (lane, owner, seq)
  WHERE place = 'arriving';
CREATE INDEX surefetch_outbox_waiting ON surefetch_outbox (lane, owner, seq)
  WHERE place = 'waiting';

CREATE TABLE surefetch_lanes (
  owner text NOT NULL,
  lane text NOT NULL,
  front_id text,
  front_seq bigint,
  PRIMARY KEY (lane, owner)
);

CREATE OR REPLACE FUNCTION surefetch_advance(of_owner text, of_lane text) RETURNS void AS $$
DECLARE
  front record;
BEGIN
  INSERT INTO surefetch_lanes (owner, lane) VALUES (of_owner, of_lane)
  ON CONFLICT (lane, owner) DO UPDATE SET front_id = surefetch_lanes.front_id
  RETURNING front_id AS id, front_seq AS seq INTO front;

  PERFORM FROM surefetch_outbox WHERE id = front.id AND owner = of_owner AND seq = front.seq;
  -- The next entry may be deleted before it can be moved, and then the one after it is tried.
  WHILE NOT FOUND LOOP
    SELECT id, seq INTO front FROM (
      (SELECT id, seq FROM surefetch_outbox
        WHERE lane = of_lane AND owner = of_owner AND place = 'waiting' ORDER BY seq LIMIT 1)
      UNION ALL
      (SELECT id, seq FROM surefetch_outbox
        WHERE lane = of_lane AND owner = of_owner AND place = 'arriving' ORDER BY seq LIMIT 1)
    ) firsts ORDER BY seq LIMIT 1;
    IF NOT FOUND THEN
      DELETE FROM surefetch_lanes WHERE lane = of_lane AND owner = of_owner;
      RETURN;
    END IF;
    UPDATE surefetch_lanes SET front_id = front.id, front_seq = front.seq
    WHERE lane = of_lane AND owner = of_owner;
    UPDATE surefetch_outbox SET place = 'front', due_at = added_at
    WHERE id = front.id AND owner = of_owner AND seq = front.seq;
  END LOOP;

  UPDATE surefetch_outbox SET place = 'waiting', due_at = NULL
  WHERE lane = of_lane AND owner = of_owner AND place = 'arriving';
END $$ LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off;

CREATE OR REPLACE FUNCTION surefetch_advance_after_delete() RETURNS trigger AS $$
BEGIN
  PERFORM surefetch_advance(old.owner, old.lane);
  RETURN NULL;
END $$ LANGUAGE plpgsql;

CREATE TRIGGER surefetch_outbox_advance AFTER DELETE ON surefetch_outbox
  FOR EACH ROW WHEN (old.place = 'front' AND old.lane IS NOT NULL)
  EXECUTE FUNCTION surefetch_advance_after_delete();

INSERT INTO surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at)
VALUES ('["https://api.test/v1","acme"]', 'pay:é', 1, '11111111-1111-4111-8111-111111111111', '82e5e624-af99-5f8c-94dc-d25122799da3', 'pending', 1, '1700000000000');
INSERT INTO surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at)
VALUES ('["https://api.test/v1","acme"]', 'receipt', 1, '22222222-2222-4222-8222-222222222222', '358c6c7e-6a14-5257-a815-3d83e3d50e00', 'done', 1, '1700000000000');
INSERT INTO surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE
VALUES ('1', '["https://api.test/v1","acme"]', 'in-doubt', 'order', 'front', '24db4118-a24a-4443-a30d-33b604614cd5', NULL, 1, '1700000000000', '1700000000000', '1700000000000', '{"version":1,"method":"POST","route":"orders/{id}/pay","target":"orders/7/pay?notify=true","headers":{"x-reason":"gift","content-type":"application/json"},"bodyKind":"json","bodySize":12,"meta":{"order":7},"key":"33333333-3333-4333-8333-333333333333","applied":false,"problem":{"status":503,"type":"about:blank","extensions":{},"fieldErrors":[]}}', '\x7b22616d6f756e74223a357d');
INSERT INTO surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE
VALUES ('2', '["https://api.test/v1","acme"]', 'behind', 'order', 'waiting', '804438f4-b368-4ec1-bcb8-2ec9765759f2', NULL, 0, NULL, '1700000000000', NULL, '{"version":1,"method":"PUT","route":"notes/1","target":"notes/1","headers":{},"bodyKind":"bytes","bodySize":2}', '\x00ff');
INSERT INTO surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE
VALUES ('3', '["https://api.test/v1","acme"]', 'parked', NULL, 'front', '98080ca6-d4a3-44c3-af68-b8bfdb7c1e2e', 'rejected', 1, NULL, '1700000000000', NULL, '{"version":1,"method":"POST","route":"refunds","target":"refunds","headers":{"content-type":"text/plain;charset=UTF-8"},"bodyKind":"text","bodySize":4,"key":"44444444-4444-4444-8444-444444444444","applied":false,"problem":{"status":400,"type":"about:blank","title":"Too late","extensions":{},"fieldErrors":[]}}', '\x74657874');
INSERT INTO surefetch_lanes (owner, lane, front_id, front_seq)
VALUES ('["https://api.test/v1","acme"]', 'order', 'in-doubt', '1');
ALTER TABLE surefetch_outbox ALTER seq RESTART WITH 4;
