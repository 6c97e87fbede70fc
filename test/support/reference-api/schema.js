const statements = [
  // One sequence for payments and receipts, so that their order can be checked across both tables.
  'create sequence arrivals',
  // `reference` is not unique on purpose: a double charge must show as a second row.
  `create table payments (
    id uuid primary key default gen_random_uuid(),
    arrival bigint not null default nextval('arrivals'),
    tenant text not null,
    amount integer not null,
    currency text not null,
    reference text not null
  )`,
  'create index on payments (tenant, arrival)',
  `create table refunds (
    id uuid primary key default gen_random_uuid(),
    tenant text not null,
    reference text not null
  )`,
  `create table receipts (
    id uuid primary key default gen_random_uuid(),
    arrival bigint not null default nextval('arrivals'),
    tenant text not null,
    reference text not null,
    file_name text not null,
    size integer not null,
    sha256 text not null
  )`,
  `create table payment_slots (
    id text primary key default gen_random_uuid(),
    tenant text not null
  )`,
  // The response is null only inside the transaction that claimed the key.
  `create table idempotency_records (
    tenant text not null,
    key text not null,
    request_hash text not null,
    response_status integer,
    response_body text,
    expires_at timestamptz not null,
    primary key (tenant, key)
  )`,
  `create table orders (
    id uuid primary key default gen_random_uuid(),
    tenant text not null,
    status text not null default 'pending',
    total integer not null default 0,
    created_at timestamptz not null default now()
  )`,
  'create index on orders (tenant, created_at, id)',
  `create table jobs (
    id uuid primary key default gen_random_uuid(),
    tenant text not null,
    reference text not null,
    done_at timestamptz not null
  )`,
];

/** Creates the tables unless they exist. Safe when several servers start at once on one database. */
export function createTables(db) {
  return db.transaction(async (tx) => {
    await tx.query("select pg_advisory_xact_lock(hashtext('reference-api schema'))");
    const { rows } = await tx.query(
      "select from pg_tables where schemaname = current_schema() and tablename = 'idempotency_records'",
    );
    if (rows.length > 0) return;
    for (const statement of statements) await tx.query(statement);
  });
}
