// What Node itself allows: a bare TCP relay with no admission, plugins or limits, and one write a player each 45 ms.
import { createServer } from 'node:net';

const rooms = Array.from({ length: Number(process.argv[2]) }, () => ({ members: new Set(), queue: [] }));
let joined = 0;

function flush(room) {
  const { members, queue } = room;
  room.queue = [];
  for (const socket of members) {
    const parts = [];
    for (const { from, bytes } of queue) if (from !== socket) parts.push(bytes);
    if (parts.length) socket.write(Buffer.concat(parts));
  }
}

const server = createServer({ noDelay: true }, (socket) => {
  const room = rooms[joined++ % rooms.length];
  room.members.add(socket);
  socket.on('data', (bytes) => room.queue.push({ from: socket, bytes }) === 1 && setTimeout(flush, 45, room));
  socket.on('close', () => room.members.delete(socket)).on('error', () => {});
});
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
