-- What release 0.2.0 wrote, by pg_dump. Users hold data like this, so this file never changes.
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
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'pay:done', 1, 'dcf9ed3f-24a1-4bce-91cd-d743bdde1b64', '3e3a2340-3dce-5d6a-8b7a-f9ce5227c7e6', 'done', 1, 1798716197281);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'pay:1', 1, '22f652da-be86-4727-ae44-fa8983b989e6', 'ec0141c0-88fa-56d6-98f7-e1a1326db8ae', 'pending', 2, 1798716197277);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["outbox","pauses","[\"https://api.test/v1\","]', '["https://api.test/v1","globex"]', 1, '1798788197326', '', 'done', 1, 1798788197326);
INSERT INTO public.surefetch_lanes (owner, lane, front_id, front_seq) VALUES ('["https://api.test/v1","acme"]', 'l', 'in-doubt', 2);
INSERT INTO public.surefetch_lanes (owner, lane, front_id, front_seq) VALUES ('["https://api.test/v1","acme"]', 'm', 'later', 6);
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (1, '["https://api.test/v1","acme"]', 'parked', NULL, 'front', '069dc3d3-8a0c-4efc-b9bc-fef7219373b3', 'rejected', 1, NULL, 1798716197287, NULL, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","key":"6285a3e0-01f6-43ce-a048-3d5bcc87da8e","bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":1,"applied":false,"problem":{"status":422,"type":"about:blank","title":"Too low","extensions":{},"fieldErrors":[]},"lastError":{"name":"ProblemError","message":"POST https://api.test/v1/payments failed with 422 Too low. The write was not applied.","status":422}}', '\x7b22616d6f756e74223a307d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (2, '["https://api.test/v1","acme"]', 'in-doubt', 'l', 'front', 'backoff:0:a8c9c8bc-3757-4219-9dcf-edf4358cc7d1', NULL, 1, 1798716197303, 1798716197299, 1798729717994, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","meta":{"n":2},"key":"5c2eca25-c65c-4840-8ee8-5f6617a486ca","bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":1,"applied":false,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/payments failed on the network. The write may have been applied: its outcome is unknown."}}', '\x7b22616d6f756e74223a327d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (3, '["https://api.test/v1","acme"]', 'behind', 'l', 'waiting', '992902cb-1b00-444a-87cf-9b78538b4974', NULL, 0, NULL, 1798716197309, NULL, '{"method":"PUT","route":"notes/1","target":"notes/1","headers":{},"bodyKind":"bytes","bodySize":2,"version":1,"optionalKey":"88130c9d-169d-48bd-a781-8da7d3df092e"}', '\x00ff');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (4, '["https://api.test/v1","acme"]', 'backoff', NULL, 'front', 'backoff:0:17dc191d-b43d-4eeb-b9de-0cbee7b916db', NULL, 1, NULL, 1798716197310, 1798725428659, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","key":"5db61e59-0b4d-43aa-8725-3caaa66bb361","bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":1,"applied":false,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/payments failed on the network (ECONNREFUSED). The write was not applied."}}', '\x7b22616d6f756e74223a347d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (5, '["https://api.test/v1","acme"]', 'intent', NULL, 'front', '4901a659-5d0d-4393-8970-20f1febbde06', NULL, 0, NULL, 1798716197318, 1798716197318, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","key":"22f652da-be86-4727-ae44-fa8983b989e6","intent":{"name":"pay:1","since":1798716197277,"shared":true},"bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","applied":false,"version":2}', '\x7b22616d6f756e74223a317d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (6, '["https://api.test/v1","acme"]', 'later', 'm', 'front', 'c6ecd4fc-e803-4d9c-8ca5-c323063dbfc3', NULL, 0, NULL, 1798716197319, 1798716197319, '{"method":"POST","route":"orders/{id}/notes","target":"orders/later-ad519ef5-4f9d-4b24-8a7f-1456f072ba87/notes","headers":{"content-type":"application/json"},"bodyKind":"json","key":"f7f74fdd-065e-40e8-aac9-f9ac6a4e9a39","blanks":{"later-ad519ef5-4f9d-4b24-8a7f-1456f072ba87":"\"order\""},"template":"66dddf09-e32c-5b77-92cc-3924a4711b41","bodySize":54,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":2}', '\x7b226f72646572223a226c617465722d61643531396566352d346639642d346232342d386137662d313435366630373262613837227d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (7, '["https://api.test/v1","globex"]', 'told-to-wait', NULL, 'front', 'backoff:1798788197327:315b1fc0-7434-49fc-88f6-e1567dd6a3d4', NULL, 1, 1798716197322, 1798716197321, 1798788197327, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","key":"2b01eda2-8f52-4b3a-b717-39361dd2de08","bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":1,"applied":false,"problem":{"status":503,"type":"about:blank","extensions":{},"fieldErrors":[]},"lastError":{"name":"ProblemError","message":"POST https://api.test/v1/payments failed with 503. The write may have been applied: its outcome is unknown.","status":503}}', '\x7b22616d6f756e74223a357d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (8, '["https://api.test/v1","globex"]', 'paused', NULL, 'front', '5b62ebdd-c674-445e-8755-ce5675037cc1', NULL, 0, NULL, 1798716197329, 1798716197329, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","key":"cca01092-6b85-456b-9555-1043933786e6","bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":1}', '\x7b22616d6f756e74223a367d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (9, '["https://api.test/v1","initech"]', 'claimed', NULL, 'front', 'claim:b60bad74-1b1e-4ce6-8680-31881329955c', NULL, 1, 1798716197331, 1798716197330, 1798716257331, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"bodyKind":"json","key":"7efb3848-120c-4956-a161-ad754dc0f4bb","bodySize":12,"keyPlace":"{\"quoted\":\"idempotency-key\"}","version":1}', '\x7b22616d6f756e74223a337d');
SELECT pg_catalog.setval('public.surefetch_outbox_seq_seq', 9, true);
ALTER TABLE ONLY public.surefetch_intents
    ADD CONSTRAINT surefetch_intents_pkey PRIMARY KEY (owner, name);
ALTER TABLE ONLY public.surefetch_lanes
    ADD CONSTRAINT surefetch_lanes_pkey PRIMARY KEY (lane, owner);
ALTER TABLE ONLY public.surefetch_outbox
    ADD CONSTRAINT surefetch_outbox_pkey PRIMARY KEY (id, owner);
CREATE INDEX surefetch_outbox_any_due ON public.surefetch_outbox USING btree (((due_at + 0))) WHERE ((due_at + 0) IS NOT NULL);
CREATE INDEX surefetch_outbox_arriving ON public.surefetch_outbox USING btree (lane, owner, seq) WHERE (place = 'arriving'::text);
CREATE INDEX surefetch_outbox_due ON public.surefetch_outbox USING btree (owner, due_at, seq) WHERE (due_at IS NOT NULL);
CREATE INDEX surefetch_outbox_parked ON public.surefetch_outbox USING btree (owner, seq) WHERE (reason IS NOT NULL);
CREATE INDEX surefetch_outbox_waiting ON public.surefetch_outbox USING btree (lane, owner, seq) WHERE (place = 'waiting'::text);
CREATE TRIGGER surefetch_outbox_advance AFTER DELETE ON public.surefetch_outbox FOR EACH ROW WHEN (((old.place = 'front'::text) AND (old.lane IS NOT NULL))) EXECUTE FUNCTION public.surefetch_advance_after_delete();
