// What the store keeps in its schema. Processes of two releases may share a database during an upgrade, so a function
// that changes gets a new number.
import { HEAD_CHARACTERS } from './rows.js';

export const WRITE_FUNCTION = 'write_1';
export const NOTIFY_FUNCTION = 'notify_1';
export const WRITERS_TABLE = 'realmgate_writers';
/** The SQLSTATE with which a write stops at a patch that may have made its document too large. */
export const MAYBE_TOO_LARGE = '54R01';

/** The collation "C" orders ids by their bytes, whatever the database's language is. */
export const documentsTable = (schema: string, table: string): string => `
create table if not exists "${schema}"."${table}" (
  id text collate "C" primary key,
  doc jsonb not null,
  constraint doc_has_the_id check (
    jsonb_typeof(doc -> 'id') is not distinct from 'string' and (doc ->> 'id' = id or length(id) > ${HEAD_CHARACTERS})
  )
);
notify "${schema}", '${table}'`;

export const writersTable = (schema: string): string => `
create table if not exists "${schema}".${WRITERS_TABLE} (
  id bigint primary key,
  epoch integer not null,
  since timestamptz not null default now()
)`;

/**
 * A notification names a row and never holds it: it may have only 8,000 bytes, and any user of the database can listen.
 * One that names only a table says that all of it may have changed.
 */
export const notifyFunction = (schema: string): string => `
create or replace function "${schema}".${NOTIFY_FUNCTION}() returns trigger language plpgsql as $$
begin
  if tg_op = 'TRUNCATE' then perform pg_notify(tg_table_schema, tg_table_name); end if;
  if tg_op in ('UPDATE', 'DELETE') then perform pg_notify(tg_table_schema, tg_table_name || ' ' || old.id); end if;
  if tg_op in ('UPDATE', 'INSERT') then perform pg_notify(tg_table_schema, tg_table_name || ' ' || new.id); end if;
  return null;
end $$`;

/** Only a table that is watched gets these, since transactions that notify must commit one at a time. */
export const notifyTriggers = (schema: string, table: string): string => `
create or replace trigger realmgate_rows after insert or update or delete on "${schema}"."${table}"
  for each row execute function "${schema}".${NOTIFY_FUNCTION}();
create or replace trigger realmgate_truncate after truncate on "${schema}"."${table}"
  execute function "${schema}".${NOTIFY_FUNCTION}()`;

/**
 * Applies a batch in one statement, so that a process that is paused or cut off is left holding no lock.
 *
 * `tables` and `keys` name each document once, and its place in them is its slot. `batch` is an array of groups, and a
 * group an array of `{ slot, kind, doc, expect }`. It gives the place of each group that took effect, and what a patch
 * left. Every process locks rows in one order and then inserts in one order, so they do not deadlock. If two insert the
 * same row, the second fails on the primary key, and is sent again.
 */
export const writeFunction = (schema: string): string => `
create or replace function "${schema}".${WRITE_FUNCTION}(
  writer bigint, writer_epoch integer, lock_ms text, most_bytes integer, tables text[], keys text[], batch jsonb
) returns table (place bigint, patched text) language plpgsql as $$
declare
  olds jsonb[] := array_fill(null::jsonb, array[cardinality(keys)]);
  news jsonb[];
  written boolean[] := array_fill(false, array[cardinality(keys)]);
  newest integer; target text; slot integer; edits jsonb; edit jsonb; expected jsonb; stored jsonb; step record;
begin
  perform set_config('lock_timeout', lock_ms, true), pg_advisory_xact_lock(writer);
  if current_setting('synchronous_commit') = 'off' then perform set_config('synchronous_commit', 'on', true); end if;

  select epoch into newest from "${schema}".${WRITERS_TABLE} where id = writer;
  if writer_epoch < newest then
    raise 'a later write has overtaken this one' using errcode = '55000';
  elsif writer_epoch > coalesce(newest, 0) then
    delete from "${schema}".${WRITERS_TABLE} where id = writer or since < now() - interval '7 days';
    insert into "${schema}".${WRITERS_TABLE} (id, epoch) values (writer, writer_epoch);
  end if;

  for target in select distinct unnest(tables) order by 1 loop
    for slot, stored in execute format(
      'select k.slot, t.doc from unnest($1, $2) with ordinality k(tab, id, slot) join "${schema}".%I t using (id)
       where k.tab = $3 order by t.id for update of t', target) using tables, keys, target
    loop
      olds[slot] := stored;
    end loop;
  end loop;
  news := olds;

  <<groups>>
  for edits, place in select * from jsonb_array_elements(batch) with ordinality loop
    for i in 0 .. jsonb_array_length(edits) - 1 loop
      edit := edits -> i;
      expected := edit -> 'expect';
      continue when expected is null;
      stored := news[(edit -> 'slot')::integer];
      continue groups when (stored is null) <> (expected = '"absent"');
      continue when stored is null;
      continue groups when exists (select from jsonb_each(expected) where coalesce(stored -> key, 'null') <> value);
    end loop;
    patched := null;
    for i in 0 .. jsonb_array_length(edits) - 1 loop
      edit := edits -> i;
      slot := edit -> 'slot';
      written[slot] := true;
      news[slot] := case edit ->> 'kind' when 'put' then edit -> 'doc' when 'patch' then news[slot] || (edit -> 'doc') end;
      if edit ->> 'kind' = 'patch' then patched := news[slot]; end if;
    end loop;
    if octet_length(patched) > most_bytes then raise 'a document is too large' using errcode = '${MAYBE_TOO_LARGE}'; end if;
    return next;
  end loop;

  -- A row that is absent cannot be locked, so one that must stay absent is inserted and deleted.
  for step in
    select tab, verb, array_agg(id order by id) ids,
      array_agg(coalesce(new, jsonb_build_object('id', id)) order by id) docs
    from unnest(tables, keys, olds, news, written) r(tab, id, old, new, is_written),
      unnest(array[old is null, old <> new, new is null]) with ordinality v(is_needed, verb)
    where is_written and is_needed group by verb, tab order by verb, tab
  loop
    execute format((array[
      'insert into "${schema}".%I (id, doc) select * from unnest($1, $2)',
      'update "${schema}".%I t set doc = n.doc from unnest($1, $2) n(id, doc) where t.id = n.id',
      'delete from "${schema}".%I where id = any($1)'
    ])[step.verb], step.tab) using step.ids, step.docs;
  end loop;
end $$`;
