// Plain clients, written from the protocol and not with the client library.
import { once } from 'node:events';
import { connect } from 'node:net';
import { io } from 'socket.io-client';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { darkrift, darkriftFrame, darkriftFraming, Distribution, FrameCutter } from 'realmgate/packets';

/** A DarkRift frame with text or bytes as its body. By default it goes to the others. */
export const frame = (body, header = {}) =>
  Buffer.from(darkriftFrame({ distribution: Distribution.others, tag: 1, subject: 1, ...header }, Buffer.from(body)));

export const textOf = (bytes) => Buffer.from(darkrift.body(bytes)).toString();
const isNotice = (bytes) => darkrift.tag(bytes) === 255 && darkrift.subject(bytes) === 2;

/** Things that arrive, to be awaited in order. */
export class Inbox {
  all = [];
  #read = 0;
  #wakers = [];

  push = (item) => {
    this.all.push(item);
    for (const wake of this.#wakers.splice(0)) wake();
  };

  /** The next item that passes the test. Earlier ones are passed over. */
  async next(test = () => true) {
    for (;;) {
      while (this.#read < this.all.length) if (test(this.all[this.#read++])) return this.all[this.#read - 1];
      await new Promise((resolve) => this.#wakers.push(resolve));
    }
  }
}

/** A raw TCP client. `read(n)` and `line()` take from its bytes; after `cut()` the rest arrive as `frames` and `notices`. */
export async function tcp(port, options = {}, open = connect) {
  const socket = open({ port, host: '127.0.0.1', noDelay: true, ...options }).on('error', () => {});
  onTestFinished(() => socket.destroy());
  const chunks = new Inbox();
  let unread = Buffer.alloc(0);
  let onData = (chunk) => chunks.push((unread = Buffer.concat([unread, chunk])));
  socket.on('data', (chunk) => onData(chunk)).on('close', chunks.push);
  const client = {
    socket,
    frames: new Inbox(),
    notices: new Inbox(),
    /** Bytes of frames so far. */
    received: 0,
    closed: new Promise((resolve) => socket.once('close', resolve)),
    send: (bytes) => socket.write(bytes),
    async read(size) {
      while (unread.length < size && !socket.closed) await chunks.next();
      const bytes = unread.subarray(0, size);
      unread = unread.subarray(size);
      return bytes;
    },
    async line() {
      while (!unread.includes('\n') && !socket.closed) await chunks.next();
      return (await client.read(unread.indexOf('\n') + 1)).toString().trimEnd();
    },
    cut(framing = darkriftFraming) {
      const cutter = new FrameCutter(framing, Infinity);
      onData = (chunk) =>
        cutter.push(chunk, (bytes) => {
          client.received += bytes.length;
          if (framing === darkriftFraming && isNotice(bytes)) client.notices.push(JSON.parse(textOf(bytes)));
          else client.frames.push(Buffer.from(bytes));
        });
      onData(unread);
      return client;
    },
  };
  await once(socket, 'connect');
  return client;
}

/** Presents a ticket line. The client's `answer` is the server's line, and `id` its session. */
export async function redeem({ port, ticket }, framing) {
  const client = await tcp(port);
  client.send(`${ticket}\n`);
  const answer = await client.line();
  return Object.assign(client.cut(framing), { answer, ticket, port, id: Number(answer.split(' ')[1]) });
}

/** Joins by HTTP ticket and TCP. */
export async function joinTcp(gate, request, framing) {
  const answer = await gate.ticket(request);
  if (answer.status !== 1) throw new Error(`Refused: ${answer.message}`);
  return redeem(answer, framing);
}

/** A plain WebSocket. Text arrives as `texts`, and bytes as `frames` and `notices`. `closed` gives the close code. */
export async function webSocket(url, options) {
  const socket = new WebSocket(url, options).on('error', () => {});
  onTestFinished(() => socket.terminate());
  const cutter = new FrameCutter(darkriftFraming, Infinity);
  const client = {
    socket,
    texts: new Inbox(),
    frames: new Inbox(),
    notices: new Inbox(),
    /** Of each binary message. */
    sizes: [],
    closed: new Promise((resolve) => socket.once('close', resolve)),
    send: (data) => socket.send(data),
  };
  socket.on('message', (data, isBinary) => {
    if (!isBinary) return client.texts.push(String(data));
    client.sizes.push(data.length);
    cutter.push(data, (bytes) =>
      isNotice(bytes) ? client.notices.push(JSON.parse(textOf(bytes))) : client.frames.push(Buffer.from(bytes)),
    );
  });
  await once(socket, 'open');
  return client;
}

/** Like `redeem`, by WebSocket. */
export async function redeemWs({ url, ticket }, options) {
  const client = await webSocket(url, options);
  client.send(ticket);
  const answer = await client.texts.next();
  return Object.assign(client, { answer, ticket, url, id: Number(answer.split(' ')[1]) });
}

/** Joins by HTTP ticket and WebSocket. */
export async function joinWs(gate, request, options) {
  const answer = await gate.ticket({ ...request, via: 'websocket' });
  if (answer.status !== 1) throw new Error(`Refused: ${answer.message}`);
  return redeemWs(answer, options);
}

/** A stock Socket.IO client in the lobby. `events(name)` is the inbox of that event. */
export async function lobby(gate, options = {}, open = io) {
  const socket = open(gate.url, { transports: ['websocket'], forceNew: true, reconnection: false, ...options });
  onTestFinished(() => socket.close());
  const names = ['get_active_servers', 'authenticate_client', 'server_error', 'queue_position', 'notice', 'disconnect'];
  const inboxes = Object.fromEntries(names.map((name) => [name, new Inbox()]));
  for (const name of names) socket.on(name, inboxes[name].push);
  const cutter = new FrameCutter(darkriftFraming, Infinity);
  const client = {
    socket,
    frames: new Inbox(),
    notices: inboxes.notice,
    received: 0,
    events: (name) => inboxes[name],
    send: (bytes) => socket.emit('packet', bytes),
    ask: (event, request = {}) => new Promise((resolve) => socket.emit(event, request, resolve)),
    join: (request = {}) => client.ask('authenticate_client', { channel: 'one', ...request }),
  };
  socket.on('packet', (data) => {
    const bytes = Buffer.from(data);
    client.received += bytes.length;
    cutter.push(bytes, client.frames.push);
  });
  await new Promise((resolve, reject) => socket.on('connect', resolve).on('connect_error', reject));
  return client;
}

/** Joins on a Socket.IO socket. */
export async function joinIo(gate, request, options, open) {
  const client = await lobby(gate, options, open);
  const answer = await client.join(request);
  if (answer.status !== 1) throw new Error(`Refused: ${answer.message}`);
  return Object.assign(client, { answer, id: answer.session });
}
