// Trades as PostgreSQL transactions, as a studio would write them: node postgres.js URL. POST /documents keeps each bag
// as one jsonb value, as Realmgate does, and POST /rows has a row for each item.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import pg from 'pg';
import { bagOf, inLanes, pairOf, PLAYERS, PRICE, trade } from './trade.js';

const pool = new pg.Pool({ connectionString: process.argv[2], idleTimeoutMillis: 0 });
await pool.query(`
  create table bags (id int primary key, bag jsonb not null);
  create table purses (id int primary key, gold int not null);
  create table items (id int primary key, owner int not null, kind text, quality int, stack int);
  create index on items (owner)`);
await inLanes(PLAYERS, 10, (id) => pool.query('insert into bags values ($1, $2)', [id, bagOf(id)]));
await pool.query(`
  insert into purses select id, (bag -> 'gold')::int from bags;
  insert into items select item.id, bags.id, kind, quality, stack
    from bags, jsonb_to_recordset(bag -> 'items') as item (id int, kind text, quality int, stack int);
  analyze`);

const TRADES = {
  async '/documents'(query, ids) {
    const { rows } = await query('select id, bag from bags where id = any($1) order by id for update', [ids]);
    const bags = ids.map((id) => rows.find((row) => row.id === id).bag);
    trade(...bags);
    for (const side of [0, 1]) await query('update bags set bag = $2 where id = $1', [ids[side], bags[side]]);
  },
  async '/rows'(query, ids) {
    await query('select gold from purses where id = any($1) order by id for update', [ids]);
    await query('update items set owner = $2 where id = (select id from items where owner = $1 limit 1)', ids);
    const pay = 'update purses set gold = gold + case id when $1 then $3::int else -$3::int end where id in ($1, $2)';
    await query(pay, [...ids, PRICE]);
  },
};

async function transact(steps) {
  const client = await pool.connect();
  await client.query('begin');
  await steps((text, values) => client.query(text, values), pairOf());
  await client.query('commit');
  client.release();
}

const server = createServer(async (request, response) => {
  const { count, lanes } = await json(request);
  await inLanes(count, lanes, () => transact(TRADES[request.url]));
  response.end('{}');
}).listen(0, '127.0.0.1', () => console.log(`listening on 127.0.0.1:${server.address().port} `));
