// Colyseus doing the measured jobs: rooms that relay bytes to the other members, and a handler that answers.
import { matchMaker, Room, Server } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';

class Relay extends Room {
  autoDispose = false;
  onCreate({ id }) {
    this.roomId = id;
    this.onMessageBytes(1, (client, bytes) => this.broadcastBytes(1, bytes, { except: client }));
    this.onMessage(2, (client, { id, x, y }) => client.send(3, { id, x: x + 1, y: y + 1 }));
  }
}

class Arena extends Room {
  maxClients = 4;
}

const transport = new WebSocketTransport({ pingInterval: 0 });
const server = new Server({ transport, greet: false });
server.define('relay', Relay);
server.define('arena', Arena);
await server.listen(0, '127.0.0.1');
for (let i = 0; i < Number(process.argv[2]); i++) await matchMaker.createRoom('relay', { id: `c${i}` });
console.log(`listening on http://127.0.0.1:${transport.server.address().port}`);
