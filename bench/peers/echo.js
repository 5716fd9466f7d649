// The least that Node can do with a message: read it and write it back.
import { createServer } from 'node:net';

const server = createServer({ noDelay: true }, (socket) =>
  socket.on('data', (bytes) => socket.write(bytes)).on('error', () => {}),
);
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
