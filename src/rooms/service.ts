import { z } from 'zod';
import type { Processes } from '../directory/index.js';
import { validate, type Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { parseRoomId } from './ids.js';
import type { RoomJoins } from './joins.js';
import type { OwnRooms, RoomHook } from './own-rooms.js';
import type { RoomOwners } from './owners.js';
import { CHANGE, noSuchRoom, OPEN } from './requests.js';
import type { Room, RoomOpening, Rooms } from './rooms.js';
import { roomFields, roomKind, roomSeats, type RoomKind } from './settings.js';

export interface RoomParts {
  /** A process without the game core has no rooms of its own. */
  own: OwnRooms | undefined;
  owners: RoomOwners;
  joins: RoomJoins;
  processes: Processes;
  /** Adds a kind, until the returned function is called. */
  addKind(kind: RoomKind): () => void;
  /** Resolves when the rooms' port is bound. */
  listening(): Promise<void>;
}

const roomOpening = z
  .strictObject({
    options: z.unknown(),
    fields: roomFields,
    access: z.enum(['sent', 'code', 'public']),
    maxConnections: roomSeats,
    here: z.boolean(),
  })
  .partial();

/** The rooms as one plugin sees them. */
export function roomsFor(scope: Scope, { own, owners, joins, processes, ...parts }: RoomParts): Rooms {
  function keep(hooks: Set<RoomHook> | undefined, kind: string, hook: (room: Room) => unknown) {
    if (typeof hook !== 'function')
      throw new RealmgateError('plugin', "A room's hook needs a kind, and then a function.");
    const run = scope.guard((room: Room) => {
      const result = hook(room);
      return result instanceof Promise ? result.then(() => true) : true;
    }, false);
    return scope.keep(hooks ?? new Set(), { kind, run });
  }

  async function open(kind: string, given: RoomOpening = {}): ReturnType<Rooms['open']> {
    const checked = validate(roomOpening, given);
    // A copy as JSON, so that a room gets the same whichever process opens it.
    const options: unknown = checked.options === undefined ? undefined : JSON.parse(JSON.stringify(checked.options));
    if (own?.kinds.has(kind)) await parts.listening();
    let candidates = checked.here ? [processes.self] : owners.of(kind);
    for (let owner; (owner = owners.pickLeastLoaded(candidates));) {
      const tried = owner;
      candidates = candidates.filter((one) => one !== tried);
      try {
        return await OPEN.ask(processes, owner, { kind, opening: { ...checked, options } });
      } catch (error) {
        // That process is full or gone. If it did open the room, that closes again for want of players.
        const mayTryAnother = error instanceof RealmgateError && error.code !== 'plugin';
        if (!mayTryAnother || candidates.length === 0) throw error;
      }
    }
    throw new RealmgateError('not_found', `No process in reach has the kind of room "${kind}".`);
  }

  async function change(request: Parameters<typeof CHANGE.ask>[2]): Promise<void> {
    const owner = parseRoomId(request.id)?.owner;
    if (owner === undefined || !processes.isMember(owner)) throw noSuchRoom(request.id);
    await CHANGE.ask(processes, owner, request);
  }

  return {
    declare(config) {
      const kind = validate(roomKind, config);
      return scope.register(() => parts.addKind(kind));
    },
    open,
    onOpen: (kind, hook) => keep(own?.openHooks, kind, hook),
    onClose: (kind, hook) => keep(own?.closeHooks, kind, hook),
    get: (channel) => own?.rooms.get(typeof channel === 'string' ? channel : channel.id),
    all: (kind) => [...(own?.rooms.values() ?? [])].filter((room) => kind === undefined || room.kind === kind),
    list: async (room, fields = {}) => joins.list({ room, fields: validate(roomFields, fields) }),
    lock: (id) => change({ id, isLocked: true }),
    unlock: (id) => change({ id, isLocked: false }),
    close: (id, message) => change({ id, message, closes: true }),
  };
}
