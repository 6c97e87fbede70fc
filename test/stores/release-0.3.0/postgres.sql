-- What release 0.3.0 wrote, by pg_dump. Users hold data like this, so this file never changes.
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
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["outbox","session"]', 'last started', 1, '"acme"', '', 'done', 1, 1798744673488);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'pay:done', 1, '808142f2-9cdf-44aa-8679-d36463a3182d', '3e3a2340-3dce-5d6a-8b7a-f9ce5227c7e6', 'done', 1, 1798744673759);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'pay:lost', 1, '164098a0-1e85-44e2-a725-aba1a06ba2ba', '93d88874-64c3-540a-bcfd-cd40b211c50b', 'pending', 1, 1798744673803);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'pay:2', 1, 'c9a5ff01-6f1c-4ab5-af28-2d0a42fb0fd6', '4cf29424-93a6-53b9-95a6-272494dee18d', 'pending', 1, 1798744673859);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["https://api.test/v1","acme"]', 'issue:1', 1, 'f31a75d4-78af-428b-9b69-17985c6e89eb "missing"', '43a906e3-58c7-5829-b489-abf5683b9345', 'pending', 1, 1798744673919);
INSERT INTO public.surefetch_intents (owner, name, version, key, fingerprint, state, uses, created_at) VALUES ('["outbox","pauses","[\"https://api.test/v1\","]', '["https://api.test/v1","globex"]', 1, '1798816673980', '', 'done', 1, 1798744673983);
INSERT INTO public.surefetch_lanes (owner, lane, front_id, front_seq) VALUES ('["https://api.test/v1","acme"]', 'l', 'in-doubt', 2);
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (1, '["https://api.test/v1","acme"]', 'parked', NULL, 'front', '93db2ff5-0031-4eb9-9842-821f0dce797a', 'rejected', 1, NULL, 1798744673822, NULL, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"key":"5297e576-1ad6-4e35-af30-234a742f9baa","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"json","bodySize":12,"version":1,"lastError":{"name":"ProblemError","message":"POST https://api.test/v1/payments failed with 422 Too low. The write was not applied.","status":422,"at":1798744673849},"problem":{"status":422,"type":"about:blank","title":"Too low","headers":{"x-request-id":"r-1"},"extensions":{},"fieldErrors":[],"body":"{\"title\":\"Too low\"}"}}', '\x7b22616d6f756e74223a307d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (2, '["https://api.test/v1","acme"]', 'in-doubt', 'l', 'front', 'backoff:0:6b8528e5-cd66-45b9-9cc0-4e7340753a3d', NULL, 1, 1798744673878, 1798744673862, 1798747814366, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"meta":{"n":2},"key":"c9a5ff01-6f1c-4ab5-af28-2d0a42fb0fd6","keyPlace":"{\"quoted\":\"idempotency-key\"}","intent":{"name":"pay:2","since":1798744673859},"bodyKind":"json","bodySize":12,"version":2,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/payments failed on the network. The write may have been applied: its outcome is unknown.","at":1798744673882}}', '\x7b22616d6f756e74223a327d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (3, '["https://api.test/v1","acme"]', 'unconfirmed', NULL, 'front', '8386b018-5562-49f4-80de-cbbd737cd987', 'unconfirmed', 1, 1798744673895, 1798744673888, NULL, '{"method":"POST","route":"issues","target":"issues","headers":{"content-type":"application/json"},"keyless":true,"bodyKind":"json","bodySize":27,"version":3,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/issues failed on the network. The write may have been applied: its outcome is unknown.","at":1798744673896},"checks":{"doubtEndedAt":1798744673896,"count":0}}', '\x7b227265666572656e6365223a22756e636f6e6669726d6564227d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (4, '["https://api.test/v1","acme"]', 'landed', NULL, 'front', 'backoff:0:68b77404-0a51-4126-af1e-66e2fb015e7d', NULL, 1, 1798744673915, 1798744673906, 1798744733917, '{"method":"POST","route":"issues","target":"issues","headers":{"content-type":"application/json"},"keyless":true,"bodyKind":"json","bodySize":22,"version":3,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/issues failed on the network. The write may have been applied: its outcome is unknown.","at":1798744673917},"checks":{"doubtEndedAt":1798744673917,"count":1}}', '\x7b227265666572656e6365223a226c616e646564227d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (5, '["https://api.test/v1","acme"]', 'missing', NULL, 'front', 'backoff:0:69941147-55cb-4a29-a0ca-be0d6ccd426a', NULL, 1, 1798744673921, 1798744673910, 1798744733923, '{"method":"POST","route":"issues","target":"issues","headers":{"content-type":"application/json"},"keyless":true,"intent":{"name":"issue:1","nonce":"f31a75d4-78af-428b-9b69-17985c6e89eb"},"bodyKind":"json","bodySize":23,"version":3,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/issues failed on the network. The write may have been applied: its outcome is unknown.","at":1798744673923},"checks":{"doubtEndedAt":1798744673923,"count":1}}', '\x7b227265666572656e6365223a226d697373696e67227d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (6, '["https://api.test/v1","acme"]', 'half-uploaded', NULL, 'front', 'backoff:0:44858e07-8c79-4fa3-9380-5fae03a15006', NULL, 1, 1798744673961, 1798744673938, 1798747274269, '{"method":"POST","route":"files","target":"files","headers":{},"resumable":{"metadata":{"filename":"half-uploaded.txt"},"url":"https://api.test/v1/files/half"},"bodyKind":"bytes","bodySize":10,"version":3,"lastError":{"name":"ProblemError","message":"POST https://api.test/v1/files did not finish: PATCH https://api.test/v1/files/half failed with 401. That was attempt 3. The write may have been applied: its outcome is unknown.","status":401,"at":1798744673961},"problem":{"status":401,"type":"about:blank","headers":{},"extensions":{},"fieldErrors":[]}}', '\x30313233343536373839');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (7, '["https://api.test/v1","acme"]', 'last-chunk-lost', NULL, 'front', 'backoff:0:04b66a4b-c086-45b6-9606-4c457a4f4cec', NULL, 1, 1798744673974, 1798744673964, 1798747370106, '{"method":"POST","route":"files","target":"files","headers":{},"resumable":{"metadata":{"filename":"last-chunk-lost.txt"},"url":"https://api.test/v1/files/last"},"bodyKind":"bytes","bodySize":10,"version":3,"lastError":{"name":"NetworkError","message":"POST https://api.test/v1/files did not finish: PATCH https://api.test/v1/files/last failed on the network. That was attempt 2. The write may have been applied: its outcome is unknown.","at":1798744673974}}', '\x30313233343536373839');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (8, '["https://api.test/v1","globex"]', 'told-to-wait', NULL, 'front', 'backoff:1798816673985:66a6551a-8dbb-4b05-9222-b8088ed69c44', NULL, 1, 1798744673980, 1798744673976, 1798816673985, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"key":"56cf6851-9cd4-4c8c-b432-f35ecc68f007","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"json","bodySize":12,"version":1,"lastError":{"name":"ProblemError","message":"POST https://api.test/v1/payments failed with 503. The write may have been applied: its outcome is unknown.","status":503,"at":1798744673982},"problem":{"status":503,"type":"about:blank","headers":{"retry-after":"72000"},"extensions":{},"fieldErrors":[]}}', '\x7b22616d6f756e74223a357d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (9, '["https://api.test/v1","globex"]', 'paused', NULL, 'front', 'b9457eda-8bbe-4ba9-8c26-86d95a4b7e02', NULL, 0, NULL, 1798744673991, 1798744673991, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"key":"8ee18570-3a78-423c-823b-8c8d08ed6f81","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"json","bodySize":12,"version":1}', '\x7b22616d6f756e74223a367d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (10, '["https://api.test/v1","initech"]', 'claimed', NULL, 'front', 'claim:cd1a9da6-b036-41b6-b79a-a6fad72caf33', NULL, 1, 1798744673995, 1798744673993, 1798744733995, '{"method":"POST","route":"payments","target":"payments","headers":{"content-type":"application/json"},"key":"428dc496-3b6a-477b-bea6-cf9dffc3f82e","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"json","bodySize":12,"version":1}', '\x7b22616d6f756e74223a337d');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (11, '["https://api.test/v1","acme"]', 'behind', 'l', 'waiting', '9fccb92c-7257-4ae8-ad5d-1857b2949c41', NULL, 0, NULL, 1798744673998, NULL, '{"method":"PUT","route":"notes/1","target":"notes/1","headers":{},"keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"bytes","bodySize":2,"version":1,"optionalKey":"11b4cdd0-9e5c-426c-b79f-c5abdd6e7e7d"}', '\x00ff');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (12, '["https://api.test/v1","acme"]', 'scheduled', NULL, 'front', 'dee8b1f1-e2d3-4a7f-acce-482e6cc22f49', NULL, 0, NULL, 1798744674000, 1798780673999, '{"method":"POST","route":"hooks","target":"hooks","headers":{"content-type":"text/plain;charset=UTF-8"},"as":"text","runAt":1798780673999,"key":"2614e594-02dd-4eef-9cff-44eeec422f28","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"text","bodySize":4,"version":3}', '\x70696e67');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (13, '["https://api.test/v1","acme"]', 'later', NULL, 'front', '2a14c81e-8f7e-4675-8900-bf25387f6370', NULL, 0, NULL, 1798744674002, 1798744674002, '{"method":"PATCH","route":"orders/{id}","target":"orders/later-90f91e27-f566-4513-86e0-062567e7441e","headers":{"if-match":"later-f7058087-f700-40e0-b6d3-4215b43f3478","content-type":"application/x-www-form-urlencoded;charset=UTF-8"},"key":"9de7bb98-7c70-4854-a828-e2494214c146","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"text","bodySize":48,"blanks":{"later-90f91e27-f566-4513-86e0-062567e7441e":"\"order\"","later-f7058087-f700-40e0-b6d3-4215b43f3478":"\"etag\""},"template":"241566ec-52cc-53d9-a6ec-43918a13105e","laterHeaders":["if-match"],"version":3}', '\x6f726465723d6c617465722d39306639316532372d663536362d343531332d383665302d303632353637653734343165');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (14, '["https://api.test/v1","acme"]', 'form', NULL, 'front', 'd2011a4c-0103-4dd4-abbb-79df30699cf2', NULL, 0, NULL, 1798744674006, 1798744674006, '{"method":"POST","route":"photos","target":"photos","headers":{"content-type":"multipart/form-data; boundary=69dc8fb2-a52a-5b0e-bf19-d1bc37f0f635"},"key":"f78533fa-3256-48d0-8636-49121becbafa","keyPlace":"{\"quoted\":\"idempotency-key\"}","bodyKind":"bytes","bodySize":283,"version":1}', '\x2d2d36396463386662322d613532612d356230652d626631392d6431626333376630663633350d0a436f6e74656e742d446973706f736974696f6e3a20666f726d2d646174613b206e616d653d2273697465220d0a0d0a4272c3bc636b650d0a2d2d36396463386662322d613532612d356230652d626631392d6431626333376630663633350d0a436f6e74656e742d446973706f736974696f6e3a20666f726d2d646174613b206e616d653d2270686f746f223b2066696c656e616d653d22637261636b2e6a7067220d0a436f6e74656e742d547970653a20696d6167652f6a7065670d0a0d0a612070686f746f0d0a2d2d36396463386662322d613532612d356230652d626631392d6431626333376630663633352d2d0d0a');
INSERT INTO public.surefetch_outbox (seq, owner, id, lane, place, token, reason, attempts, doubt_at, added_at, due_at, record, body) OVERRIDING SYSTEM VALUE VALUES (15, '["https://api.test/v1","acme"]', 'not-uploaded', NULL, 'front', '547677be-a0bf-45ef-bbd4-8f127d0b278f', NULL, 0, NULL, 1798744674008, 1798744674008, '{"method":"POST","route":"files","target":"files","headers":{},"resumable":{"metadata":{"filename":"not-uploaded.txt"}},"bodyKind":"bytes","bodySize":10,"version":3}', '\x30313233343536373839');
SELECT pg_catalog.setval('public.surefetch_outbox_seq_seq', 15, true);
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
