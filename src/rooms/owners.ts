import type { Cluster } from '../cluster/index.js';
import { defineRequest, type ChannelRow, type Processes } from '../directory/index.js';
import { z } from 'zod';
import { parseRoomId, roomRow } from './ids.js';
import type { OwnRooms } from './own-rooms.js';

const TOPIC = 'realmgate.rooms';
/** How long a start waits for another process to say what it has. */
const FIRST_ANSWER_SECONDS = 1;

const summary = z.object({
  kinds: z.array(z.object({ kind: z.string(), host: z.string(), max_connections: z.number(), joinable: z.boolean() })),
  address: z.object({ ip: z.string().nullable(), port: z.number(), tls: z.boolean() }),
  load: z.number(),
  takesRooms: z.boolean(),
});

/** All that a process tells the others. It says nothing of single rooms, so their number costs the others nothing. */
type Summary = z.output<typeof summary>;
export type KindSummary = Summary['kinds'][number];

const DESCRIBE = defineRequest<null, Summary | undefined>('rooms.describe');

/** Which processes have which kinds of room, and how loaded they are. */
export class RoomOwners {
  readonly #others = new Map<string, Summary>();
  readonly #own: OwnRooms | undefined;
  readonly #processes: Processes;
  readonly #cluster: Cluster;
  #hasAnnounced = false;

  constructor(own: OwnRooms | undefined, processes: Processes, cluster: Cluster) {
    this.#own = own;
    this.#processes = processes;
    this.#cluster = cluster;
  }

  async start(): Promise<void> {
    const processes = this.#processes;
    this.#cluster.subscribe(TOPIC, (message, from) => {
      if (from !== processes.self) this.#others.set(from, summary.parse(message));
    });
    DESCRIBE.answer(processes, () => this.#summarize());
    await Promise.allSettled(
      this.#cluster.others().map(async (process) => {
        const answer = await DESCRIBE.ask(processes, process, null, FIRST_ANSWER_SECONDS);
        if (answer && !this.#others.has(process)) this.#others.set(process, answer);
      }),
    );
  }

  /** Called at each change of kinds or links, and every second. */
  announce(): void {
    for (const process of this.#others.keys()) if (!this.#processes.isMember(process)) this.#others.delete(process);
    const own = this.#summarize();
    if (own && this.#cluster.others().length > 0) this.#cluster.publish(TOPIC, own);
  }

  /** The processes that answer and have this kind, or with none given, that may have any room. This one comes first. */
  of(kind?: string): string[] {
    const found = this.#own && (kind === undefined || this.#own.kinds.has(kind)) ? [this.#processes.self] : [];
    for (const [process, { kinds }] of this.#others) {
      const hasKind = kind === undefined || kinds.some((one) => one.kind === kind);
      if (hasKind && this.#processes.isReachable(process)) found.push(process);
    }
    return found;
  }

  /** Whether any process has a kind of room on this host. */
  hasHost(name: string): boolean {
    const kinds = [...(this.#own?.kinds.values() ?? []), ...[...this.#others.values()].flatMap(({ kinds }) => kinds)];
    return kinds.some(({ host }) => host === name);
  }

  kindIn(process: string, kind: string): KindSummary | undefined {
    if (process === this.#processes.self) return this.#own?.kinds.get(kind);
    return this.#others.get(process)?.kinds.find((one) => one.kind === kind);
  }

  /**
   * Picks a process for a new room. Until that process next reports, its load counts as higher by this room, so that a
   * burst of rooms is spread.
   */
  pickLeastLoaded(candidates: string[]): string | undefined {
    const loadOf = (process: string) => {
      const { takesRooms, load = 0 } =
        process === this.#processes.self ? (this.#own ?? {}) : (this.#others.get(process) ?? {});
      return takesRooms ? load : Number.MAX_SAFE_INTEGER;
    };
    const [picked] = candidates.toSorted((a, b) => loadOf(a) - loadOf(b));
    const reported = picked === undefined ? undefined : this.#others.get(picked);
    if (reported) reported.load++;
    return picked;
  }

  /** Another process's room has only what it takes to reach it. Its owner knows the rest, and whether it is open. */
  rowOf(id: string): ChannelRow | undefined {
    const own = this.#own?.rooms.get(id);
    if (own) return own.row;
    const named = parseRoomId(id);
    if (!named) return undefined;
    const { kind, owner } = named;
    if (owner === this.#processes.self) return this.#own?.rowOf(id, kind);
    const address = this.#others.get(owner)?.address;
    return address && roomRow(id, owner, this.kindIn(owner, kind) ?? { kind, host: '', max_connections: 0 }, address);
  }

  /** A process that has never had a kind says nothing. */
  #summarize(): Summary | undefined {
    const own = this.#own;
    this.#hasAnnounced ||= own !== undefined && own.kinds.size > 0 && own.address.port > 0;
    if (!own || !this.#hasAnnounced) return undefined;
    const { address, load, takesRooms } = own;
    return summary.parse({ kinds: [...own.kinds.values()], address, load, takesRooms });
  }
}
