// The lobby that a studio would write by hand on Socket.IO: a list in memory, a seat count and a room relay.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const channels = Array.from({ length: Number(process.argv[2]) }, (_, i) => ({
  id: `c${i}`,
  ip: '127.0.0.1',
  port: 20000 + i,
  connections: 0,
  max_connections: 60000,
  name: `c${i}`,
}));
const http = createServer();

new Server(http).on('connection', (socket) => {
  socket.on('get_active_servers', () => socket.emit('get_active_servers', { Host: channels }));
  socket.on('authenticate_client', (request) => {
    const channel = channels.find(({ id }) => id === request.channel);
    channel.connections++;
    socket.join(channel.id);
    socket.on('packet', (bytes) => socket.to(channel.id).emit('packet', bytes));
    socket.on('disconnect', () => channel.connections--);
    socket.emit('authenticate_client', { status: 1 });
  });
});
http.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${http.address().port}`));
