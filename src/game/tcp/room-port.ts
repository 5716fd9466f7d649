import type { Socket } from 'node:net';
import { z } from 'zod';
import { BAD_TICKET, roomOfTicket } from '../../admission/index.js';
import { ignoreErrors, type Workers } from '../../net/index.js';
import type { Refusal, TicketLine } from '../../wire/index.js';
import { checkPort, type RunnerDeps } from '../channel-runner.js';
import type { ChannelConfig } from '../settings.js';
import { hangUp } from './connection.js';
import { answerLine, connectionOver, TcpPort } from './port.js';

export type RoomPortConfig = Pick<ChannelConfig, 'port' | 'bind' | 'tls' | 'proxy_protocol'>;

const NAME = 'room_port';
const givenLine = z.object({ ticket: z.string(), received: z.number().optional() });

/** The one TCP port of all rooms. Workers share it, and each gives a socket to the worker that its ticket names. */
export class RoomPort {
  readonly port: TcpPort;
  readonly #config: RoomPortConfig;
  readonly #deps: RunnerDeps;
  readonly #self: string;
  readonly #workers: Workers | undefined;

  constructor(config: RoomPortConfig, deps: RunnerDeps, self: string, workers: Workers | undefined) {
    checkPort(NAME, config, deps.config);
    this.#config = config;
    this.#deps = deps;
    this.#self = self;
    this.#workers = workers;
    this.port = new TcpPort({ ...config, id: NAME, admission: 'ticket' }, {}, deps.ports);
    this.port.target = { attach: (line, socket) => this.#attach(line, socket) };
    workers?.take(NAME, (socket, line) => void this.#take(ignoreErrors(socket), givenLine.parse(line)));
  }

  async listen(): Promise<number> {
    const { listener } = this.port;
    const { port, bind } = this.#config;
    const address = [bind?.host ?? this.#deps.config.listen.host, bind?.port ?? port] as const;
    const bound = await (this.#workers
      ? listener.share(this.#workers, NAME, ...address)
      : listener.listen(NAME, ...address));
    return port || bound;
  }

  /** A socket that cannot be given to its room's process is bridged there. */
  async #attach(line: TicketLine, socket: Socket): Promise<Refusal | undefined> {
    const { directory, admission } = this.#deps;
    const room = directory.channel(roomOfTicket(line.ticket));
    if (room?.kind === undefined || room.owner === null) return BAD_TICKET;
    if (room.owner !== this.#self && this.#workers?.give(room.owner, NAME, socket, line)) return undefined;
    return admission.attach(room, line.ticket, connectionOver(socket), line.received);
  }

  async #take(socket: Socket, line: TicketLine): Promise<void> {
    this.port.listener.adopt(socket);
    const refusal = await this.#attach(line, socket).catch((err: unknown) => {
      this.#deps.ports.warn({ err }, 'A protocol or a wrapper failed while seating a client');
      return void socket.destroy();
    });
    if (!refusal) return;
    this.#deps.admission.countRefusal(refusal);
    hangUp(socket, answerLine(refusal));
  }
}
