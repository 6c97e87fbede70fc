-- What release 0.1.1 wrote, by pg_dump. Users hold data like this, so this file never changes.
SET check_function_bodies = false;
CREATE FUNCTION public.surefetch_advance(of_owner text, of_lane text) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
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
END $$;
CREATE FUNCTION public.surefetch_advance_after_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM surefetch_advance(old.owner, old.lane);
  RETURN NULL;
END $$;
CREATE TABLE public.surefetch_intents (
    owner text NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    key text NOT NULL,
    fingerprint text NOT NULL,
    state text NOT NULL,
    uses integer NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.surefetch_lanes (
    owner text NOT NULL,
    lane text NOT NULL,
    front_id text,
    front_seq bigint
);
CREATE TABLE public.surefetch_outbox (
    seq bigint NOT NULL,
    owner text NOT NULL,
    id text NOT NULL,
    lane text,
    place text NOT NULL,
    token text NOT NULL,
    reason text,
    attempts integer DEFAULT 0 NOT NULL,
    doubt_at bigint,
    added_at bigint NOT NULL,
    due_at bigint,
    record text NOT NULL,
    body bytea
);
ALTER TABLE public.surefetch_outbox ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.surefetch_outbox_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'pay:1', 1, '4740f0c2-ea32-4aba-a2f8-5088ed5a0de0', 'ec0141c0-88fa-56d6-98f7-e1a1326db8ae', 'pending', 1, 1798691983845);
INSERT INTO public.surefetch_lanes (owner, lane, front_id, front_seq) VALUES ('["https://api.test/v1","acme"]', 'l', 'in-doubt', 2);
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (1, '["https://api.test/v1","acme"]', 'parked', NULL, 'front', 'acecf5ec-3928-4ab6-9c3d-74fd40201a87', 'rejected', 1, NULL, 1798691983909, NULL, '{"version":1,"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","bodySize":12,"key":"0bece798-b144-48d7-8b5e-9e6d53b19a1f","keyPlace":"{\"quoted\":\"idempotency-key\"}","applied":false,"problem":{"status":422,"type":"about:blank","title":"Too low","extensions":{},"fieldErrors":[]}}', '\x7b22616d6f756e74223a307d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (2, '["https://api.test/v1","acme"]', 'in-doubt', 'l', 'front', '54e65aee-64f1-4dcc-be13-367341600acc', NULL, 1, 1798691983986, 1798691983957, 1798691983992, '{"version":1,"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","bodySize":12,"meta":{"n":2},"key":"c698df02-96b9-4fc9-b1c2-b0a467b57ef0","keyPlace":"{\"quoted\":\"idempotency-key\"}","applied":false,"problem":{"status":503,"type":"about:blank","extensions":{},"fieldErrors":[]}}', '\x7b22616d6f756e74223a327d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (3, '["https://api.test/v1","acme"]', 'behind', 'l', 'arriving', 'd5d67849-ff15-414b-926d-9d47bd6952b9', NULL, 0, NULL, 1798691984018, 1798691984018, '{"version":1,"method":"PUT","route":"notes/1","target":"notes/1","headers":{},"bodyKind":"bytes","bodySize":2}', '\x00ff');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (4, '["https://api.test/v1","globex"]', 'claimed', NULL, 'front', '69113162-2284-42fb-a806-a4aac07a4907', NULL, 1, 1798691984047, 1798691984032, 1798691984064, '{"version":1,"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","bodySize":12,"key":"2698eab8-19da-4e08-997e-bc04d877b26f","keyPlace":"{\"quoted\":\"idempotency-key\"}"}', '\x7b22616d6f756e74223a337d');
SELECT pg_catalog.setval('public.surefetch_outbox_seq_seq', 4, true);
ALTER TABLE ONLY public.surefetch_intents
    ADD CONSTRAINT surefetch_intents_pkey PRIMARY KEY (owner, name);
ALTER TABLE ONLY public.surefetch_lanes
    ADD CONSTRAINT surefetch_lanes_pkey PRIMARY KEY (lane, owner);
ALTER TABLE ONLY public.surefetch_outbox
    ADD CONSTRAINT surefetch_outbox_pkey PRIMARY KEY (id, owner);
CREATE INDEX surefetch_outbox_arriving ON public.surefetch_outbox USING btree (lane, owner, seq) WHERE (place = 'arriving'::text);
CREATE INDEX surefetch_outbox_due ON public.surefetch_outbox USING btree (owner, due_at, seq) WHERE (due_at IS NOT NULL);
CREATE INDEX surefetch_outbox_parked ON public.surefetch_outbox USING btree (owner, seq) WHERE (reason IS NOT NULL);
CREATE INDEX surefetch_outbox_waiting ON public.surefetch_outbox USING btree (lane, owner, seq) WHERE (place = 'waiting'::text);
CREATE TRIGGER surefetch_outbox_advance AFTER DELETE ON public.surefetch_outbox FOR EACH ROW WHEN (((old.place = 'front'::text) AND (old.lane IS NOT NULL))) EXECUTE FUNCTION public.surefetch_advance_after_delete();
