// The least that Fastify and Node can do for a join by ticket: no checks, limits, expiry or plugins.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:net';
import fastify from 'fastify';

const tickets = new Set();
const seated = new Set();

const game = createServer({ noDelay: true }, (socket) => {
  socket.once('data', (line) => {
    if (tickets.delete(line.toString().trim())) socket.write(`OK ${seated.add(socket).size}\n`);
  });
  socket.on('close', () => seated.delete(socket)).on('error', () => {});
}).listen(0, '127.0.0.1');

const gateway = fastify().post('/lobby/tickets', () => {
  const ticket = randomUUID();
  tickets.add(ticket);
  return { status: 1, ticket, port: game.address().port };
});
console.log(`listening on ${await gateway.listen({ port: 0, host: '127.0.0.1' })}`);
