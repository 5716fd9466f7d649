import type { Socket } from 'node:net';
import { readTicketAnswer, refuse, throwIfAborted, TICKET_LINE_BYTES, writeTicketLine } from '../wire/index.js';
import type { Directed, Refusal } from '../wire/index.js';
import { InboundQueue, type JoinAttempt, type ClientConnection, type Transport } from './connection.js';
import type { ClientSettings } from './options.js';
import { CLOSE_MS, giveUpSeat, takeTicket } from './tickets.js';

const REFUSAL_BYTES = 64 * 1024;

export const tcpTransport: Transport = async (settings, attempt) => {
  if (attempt.address) return presentTicket(attempt.address, attempt, settings);
  const answer = await takeTicket<Directed>(settings, attempt, 'tcp');
  if (answer.status === 0 || answer.ticket === undefined) return answer;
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
  throwIfAborted(signal);
  const { channel, ticket = '' } = address;
  const socket = connect(address).setNoDelay();
  socket.setKeepAlive(true, settings.timeoutSeconds * 1000);
  socket.write(`${writeTicketLine({ ticket, received: request.received })}\n`);

  const abort = () => socket.destroy(new Error(`${address.ip}:${address.port} did not answer in time`));
  signal.addEventListener('abort', abort);
  return new Promise<ClientConnection | Refusal>((resolve, reject) => {
    let seen = Buffer.alloc(0);
    let refusal: Refusal | undefined;
    function onData(chunk: Buffer) {
      seen = Buffer.concat([seen, chunk]);
      const end = seen.indexOf('\n');
      if (end < 0 && seen.length < TICKET_LINE_BYTES && /^[ON]/.test(seen.toString('latin1', 0, 1))) return;
      const answer = end < 0 ? undefined : readTicketAnswer(seen.toString('utf8', 0, REFUSAL_BYTES));
      if (answer?.status !== 1) {
        refusal = answer ?? takesNoTickets(address);
        // A second line may follow, up to the close.
        if (!answer || request.received === undefined || seen.length > REFUSAL_BYTES) socket.destroy();
        return;
      }
      socket.off('data', onData);
      const connection = connectionOver(socket, { ...answer, channel, ticket }, address, settings);
      if (end + 1 < seen.length) connection.inbound.push(seen.subarray(end + 1));
      resolve(connection);
    }
    const fail = (error: Error) => (refusal ? resolve(refusal) : reject(error));
    socket.on('data', onData).on('error', fail);
    socket.on('close', () => fail(new Error(`${address.ip}:${address.port} closed the connection`)));
  }).finally(() => signal.removeEventListener('abort', abort));
}

const takesNoTickets = ({ ip, port }: Directed) =>
  refuse('request', `${ip}:${port} takes no tickets. Join a channel with open admission over Socket.IO or WebSocket.`);

function connectionOver(
  socket: Socket,
  welcome: ClientConnection['welcome'],
  address: Directed,
  settings: ClientSettings,
): ClientConnection {
  const inbound = new InboundQueue();
  socket.on('data', inbound.push).on('close', () => inbound.push('dropped'));

  function end(): void {
    socket.once('close', () => giveUpSeat(settings, welcome));
    socket.setTimeout(CLOSE_MS, () => socket.destroy()).end(settings.protocol.goodbye ?? '');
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
