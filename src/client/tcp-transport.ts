import type { Socket } from 'node:net';
import { refuse, type Directed, type QueuePosition, type Refusal, type RefusalReason } from '../wire/index.js';
import { fetchJson, returnTicket } from './http.js';
import { InboundQueue, type JoinAttempt, type ClientConnection, type Transport } from './connection.js';
import type { ClientSettings } from './options.js';

const LINE_BYTES = 128;
const REFUSAL_BYTES = 64 * 1024;
/** How long the server gets to close its side. */
const CLOSE_MS = 2000;

type TicketAnswer = Directed | (QueuePosition & { status: 2 });

export const tcpTransport: Transport = async (settings, attempt) => {
  const { request, address, signal } = attempt;
  if (address) return presentTicket(address, attempt, settings);
  const tickets = new URL('lobby/tickets', settings.url);
  let answer = await fetchJson<TicketAnswer>(tickets, signal, request);
  while (answer.status === 2) {
    attempt.onQueue(answer, true);
    answer = await fetchJson<TicketAnswer>(tickets, signal, { channel: answer.channel, ticket: answer.ticket });
  }
  if (answer.status === 0 || answer.ticket === undefined || answer.channel === undefined) return answer;
  attempt.onTicket({ channel: answer.channel, ticket: answer.ticket });
  return presentTicket({ ...answer, ip: settings.channelAddress ?? answer.ip }, attempt, settings);
};

/** Node's modules are fetched when needed, so that a bundler for browsers finds nothing to resolve. */
function connect({ ip: host, port, tls }: Directed): Socket {
  const net = process.getBuiltinModule('node:net');
  if (!tls) return net.connect({ host, port });
  return process.getBuiltinModule('node:tls').connect({ host, port, servername: net.isIP(host) ? undefined : host });
}

function presentTicket(
  address: Directed,
  { request, signal }: JoinAttempt,
  settings: ClientSettings,
): Promise<ClientConnection | Refusal> {
  signal.throwIfAborted();
  const { channel, ticket = '' } = address;
  const socket = connect(address).setNoDelay();
  socket.setKeepAlive(true, settings.timeoutSeconds * 1000);
  socket.write(request.received === undefined ? `${ticket}\n` : `${ticket} ${request.received}\n`);

  const abort = () => socket.destroy(new Error(`${address.ip}:${address.port} did not answer in time`));
  signal.addEventListener('abort', abort);
  return new Promise<ClientConnection | Refusal>((resolve, reject) => {
    let seen = Buffer.alloc(0);
    let refusal: (() => Refusal) | undefined;
    function onData(chunk: Buffer) {
      seen = Buffer.concat([seen, chunk]);
      const end = seen.indexOf('\n');
      if (end < 0 && seen.length < LINE_BYTES && /^[ON]/.test(seen.toString('latin1', 0, 1))) return;
      const [word, first = '', second] = seen.toString('latin1', 0, Math.max(end, 0)).split(' ');
      if (word !== 'OK') {
        refusal = () => refusalOf(word, first, seen.toString('utf8', end + 1), address);
        // A second line may follow, up to the close.
        if (word !== 'NO' || request.received === undefined || seen.length > REFUSAL_BYTES) socket.destroy();
        return;
      }
      socket.off('data', onData);
      const received = second === undefined ? undefined : Number(second);
      const connection = connectionOver(
        socket,
        { status: 1, session: Number(first), channel, ticket, received },
        address,
        settings,
      );
      if (end + 1 < seen.length) connection.inbound.push(seen.subarray(end + 1));
      resolve(connection);
    }
    const fail = (error: Error) => (refusal ? resolve(refusal()) : reject(error));
    socket.on('data', onData).on('error', fail);
    socket.on('close', () => fail(new Error(`${address.ip}:${address.port} closed the connection`)));
  }).finally(() => signal.removeEventListener('abort', abort));
}

function refusalOf(word: string | undefined, reason: string, rest: string, { ip, port }: Directed): Refusal {
  if (word !== 'NO')
    return refuse('request', `${ip}:${port} takes no tickets. Join a channel with open admission over Socket.IO.`);
  const refusal = refuse(reason as RefusalReason, `The channel turned the ticket down (${reason}).`);
  try {
    return { ...refusal, closed: JSON.parse(rest) as Refusal['closed'] };
  } catch {
    return refusal;
  }
}

function connectionOver(
  socket: Socket,
  welcome: ClientConnection['welcome'],
  address: Directed,
  settings: ClientSettings,
): ClientConnection {
  const inbound = new InboundQueue();
  socket.on('data', inbound.push).on('close', () => inbound.push('dropped'));

  function end(): void {
    const { goodbye } = settings.protocol;
    const { channel, ticket } = welcome;
    // With no goodbye, the server takes the close for a drop, and would hold the seat.
    if (!goodbye && channel && ticket) socket.once('close', () => returnTicket(settings, { channel, ticket }));
    socket.setTimeout(CLOSE_MS, () => socket.destroy()).end(goodbye ?? '');
  }

  return {
    welcome,
    address,
    inbound,
    get backlog() {
      return socket.writableLength;
    },
    write: (bytes) => void socket.write(bytes),
    end,
    destroy: () => void socket.destroy(),
  };
}
