CREATE TABLE IF NOT EXISTS billing_tenants (
  id text PRIMARY KEY,
  api_key text NOT NULL
);

CREATE TABLE IF NOT EXISTS billing_invoices (
  tenant text REFERENCES billing_tenants,
  id text,
  amount integer NOT NULL,
  -- billing.js lists the statuses.
  status text NOT NULL DEFAULT 'queued',
  -- The id of the payment, shipment or refund, or why the last step was parked.
  result text,
  PRIMARY KEY (tenant, id)
);

INSERT INTO billing_tenants
SELECT 'tenant-' || n, 'key-' || gen_random_uuid() FROM generate_series(1, 200) n
ON CONFLICT DO NOTHING;
