// Colyseus running the zone at its best: 16-bit positions, and for each client a StateView that a grid refreshes five
// times a second. With `allSee` it has no views, and encodes once for everyone.
import { matchMaker, Room, Server } from '@colyseus/core';
import { Encoder, schema, StateView, t } from '@colyseus/schema';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { addMonsters, addWalker, moveWalkers, RADIUS, SIDE, turn, zone } from './zone-rules.js';

Encoder.BUFFER_SIZE = 16 * 1024 * 1024;
const place = () => t.quantized({ min: 0, max: SIDE });
const Walker = schema({ x: place(), y: place(), hp: t.uint16(), name: t.string() }, 'Walker');
const State = schema({ walkers: zone.allSee ? t.map(Walker) : t.map(Walker).view() }, 'State');
const cellOf = (x, y) => Math.floor(y / RADIUS) * 4096 + Math.floor(x / RADIUS);

/** 20 times a second without drift. A tick that is over a tick late is dropped. */
function everyTick(tick, due = performance.now()) {
  const next = Math.max(due + 50, performance.now() - 50);
  setTimeout(() => (tick(), everyTick(tick, next)), next - performance.now());
}

class Zone extends Room {
  autoDispose = false;
  state = new State();
  entities = [];
  ticks = 0;

  spawn = (fields) => {
    const entity = new Walker().assign(fields);
    this.state.walkers.set(String(this.entities.push(entity)), entity);
    return entity;
  };

  onCreate() {
    this.roomId = 'c0';
    addMonsters(this.spawn);
    this.onMessageBytes(1, (client, bytes) => turn(client.userData.walker, bytes[0] / 40));
    this.patchRate = null;
    everyTick(() => this.tick());
  }

  onJoin(client) {
    if (!zone.allSee) client.view = new StateView();
    client.userData = { walker: addWalker(this.spawn), seen: new Set() };
  }

  tick() {
    moveWalkers();
    if (!zone.allSee) {
      const cells = Map.groupBy(this.entities, ({ x, y }) => cellOf(x, y));
      this.clients.forEach((client, i) => (i + this.ticks) % 4 === 0 && this.look(client, cells));
    }
    this.ticks++;
    this.broadcastPatch();
  }

  look({ view, userData: { walker, seen } }, cells) {
    const isNear = ({ x, y }) => (x - walker.x) ** 2 + (y - walker.y) ** 2 <= RADIUS ** 2;
    for (const other of seen) if (!isNear(other) && seen.delete(other)) view.remove(other);
    for (const dy of [-RADIUS, 0, RADIUS]) {
      for (const dx of [-RADIUS, 0, RADIUS]) {
        for (const other of cells.get(cellOf(walker.x + dx, walker.y + dy)) ?? [])
          if (isNear(other) && !seen.has(other) && seen.add(other)) view.add(other);
      }
    }
  }
}

const transport = new WebSocketTransport({ pingInterval: 0 });
const server = new Server({ transport, greet: false });
server.define('zone', Zone);
await server.listen(0, '127.0.0.1');
await matchMaker.createRoom('zone', {});
console.log(`listening on http://127.0.0.1:${transport.server.address().port}`);
