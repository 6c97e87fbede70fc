export const INTENTS_SCHEMA = `
CREATE TABLE IF NOT EXISTS surefetch_intents (
  owner text NOT NULL,
  name text NOT NULL,
  version integer NOT NULL,
  key text NOT NULL,
  fingerprint text NOT NULL,
  state text NOT NULL,
  uses integer NOT NULL,
  created_at bigint NOT NULL,
  PRIMARY KEY (owner, name)
);`;

// An entry in a lane is in one of three places:
// - arriving: due but not at the front. An insert puts it here and takes no lock, so the application's
//   transactions never wait for each other or hold up a worker.
// - at the front: the only one that may be claimed. Its row is the lane's lock.
// - waiting: not due, and so in no index that a claim reads.
// surefetch_advance moves arrivals on while it holds the front's lock, so whoever deletes the front
// afterwards sees them. It runs on the server, so a frozen worker cannot be left holding that lock.
export const OUTBOX_SCHEMA = `
CREATE TABLE IF NOT EXISTS surefetch_outbox (
  seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  owner text NOT NULL,
  id text NOT NULL,
  lane text,
  front boolean NOT NULL,
  token text NOT NULL,
  reason text,
  attempts integer NOT NULL DEFAULT 0,
  doubt_at bigint,
  added_at bigint NOT NULL,
  due_at bigint,
  record text NOT NULL,
  body bytea,
  UNIQUE (id, owner)
);
CREATE INDEX IF NOT EXISTS surefetch_outbox_due ON surefetch_outbox (owner, due_at, seq)
  WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_parked ON surefetch_outbox (owner, seq)
  WHERE reason IS NOT NULL;
CREATE UNIQUE INDEX IF NOT EXISTS surefetch_outbox_front ON surefetch_outbox (lane, owner)
  WHERE lane IS NOT NULL AND front;
CREATE INDEX IF NOT EXISTS surefetch_outbox_arriving ON surefetch_outbox (lane, owner, seq)
  WHERE NOT front AND due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_waiting ON surefetch_outbox (lane, owner, seq)
  WHERE NOT front AND due_at IS NULL;

CREATE OR REPLACE FUNCTION surefetch_advance(of_owner text, of_lane text) RETURNS void AS $$
BEGIN
  UPDATE surefetch_outbox SET front = true WHERE owner = of_owner AND lane = of_lane AND front;
  IF NOT FOUND THEN
    UPDATE surefetch_outbox SET front = true, due_at = CASE WHEN front THEN due_at ELSE added_at END
    WHERE seq = least(
      (SELECT min(seq) FROM surefetch_outbox
        WHERE owner = of_owner AND lane = of_lane AND NOT front AND due_at IS NULL),
      (SELECT min(seq) FROM surefetch_outbox
        WHERE owner = of_owner AND lane = of_lane AND NOT front AND due_at IS NOT NULL));
  END IF;
  IF FOUND THEN
    UPDATE surefetch_outbox SET due_at = NULL
    WHERE owner = of_owner AND lane = of_lane AND NOT front AND due_at IS NOT NULL;
  END IF;
END $$ LANGUAGE plpgsql;

CREATE OR REPLACE FUNCTION surefetch_advance_after_delete() RETURNS trigger AS $$
BEGIN
  PERFORM surefetch_advance(old.owner, old.lane);
  RETURN NULL;
END $$ LANGUAGE plpgsql;

CREATE OR REPLACE TRIGGER surefetch_outbox_advance AFTER DELETE ON surefetch_outbox
  FOR EACH ROW WHEN (old.lane IS NOT NULL) EXECUTE FUNCTION surefetch_advance_after_delete();`;
