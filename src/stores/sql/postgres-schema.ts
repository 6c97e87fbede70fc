export const INTENTS_SCHEMA = `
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
);`;

// An entry's `place` is one of three:
// - 'arriving': due, but not yet sorted into its lane. An insert puts it here and takes no lock, so the
//   application's transactions never wait for each other or hold up a worker.
// - 'front': first in its lane, or in none. Only these are claimed.
// - 'waiting': not due, and so in no index that a claim reads.
//
// A lane that has a front has a row in surefetch_lanes, and surefetch_advance begins by writing that row.
// So rivals take turns, and under repeatable read the one with a stale snapshot fails and tries again. It
// all runs on the server, so a frozen worker cannot be left holding the lock.
//
// Each query can use only the index that is meant for it: none is on seq or on owner alone, and the
// function may not scan the table. Statistics of a queue are often missing, or from when it was empty.
export const OUTBOX_SCHEMA = `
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
  EXECUTE FUNCTION surefetch_advance_after_delete();`;

// Only an outbox for all scopes reads this index, so only that makes it. It is on an expression so that a
// claim for one owner can never use it, and wade through another's backlog.
export const ALL_SCOPES_SCHEMA = `
CREATE INDEX surefetch_outbox_any_due ON surefetch_outbox ((due_at + 0))
  WHERE due_at + 0 IS NOT NULL;`;
