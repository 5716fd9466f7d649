import { Admission, UNAVAILABLE } from '../admission/index.js';
import { Cluster } from '../cluster/index.js';
import { Directory, Processes } from '../directory/index.js';
import { Game, RoomChannels } from '../game/index.js';
import { AddressLimits, Workers } from '../net/index.js';
import { Operations, type Module } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { Filler } from './filler.js';
import { RoomJoins, RoomRouting } from './joins.js';
import { handleOperations, roomMeters } from './operations.js';
import { OwnRooms } from './own-rooms.js';
import { RoomOwners } from './owners.js';
import { answerRequests, FILL } from './requests.js';
import { Rooms } from './rooms.js';
import { roomsFor, type RoomParts } from './service.js';
import type { RoomKind, RoomsConfig } from './settings.js';

const ANNOUNCE_MS = 1000;

/** Provides `Rooms`. Every process can route to rooms, and one with the game core can have them. */
export function roomsModule({ rooms, room_port, limits }: RoomsConfig): Module {
  return ({ provide, use, has, every, log, signal }) => {
    let assembled: RoomParts | undefined;
    let ownListening: Promise<void> | undefined;
    let hasStarted = false;
    const parts = () => (assembled ??= assemble());

    function assemble(): RoomParts {
      const [processes, admission, addressLimits] = [use(Processes), use(Admission), use(AddressLimits)];
      const own = has(RoomChannels)
        ? new OwnRooms({
            self: processes.self,
            limits,
            admission,
            channels: use(RoomChannels),
            directory: use(Directory),
            opened: addressLimits.quota('rooms_per_address', limits.rooms_per_address),
            isLeaving: () => signal.aborted || (has(Workers) && use(Workers).isRetiring),
          })
        : undefined;
      const owners = new RoomOwners(own, processes, use(Cluster));
      const perMinute = limits.wrong_codes_per_minute;
      const wrongCodes = addressLimits.rate('wrong_codes_per_minute', perMinute / 60, perMinute);
      const joins = new RoomJoins({ owners, processes, admission, wrongCodes });
      return { own, owners, joins, processes, addKind, listening };
    }

    /** A game with no kind of room has no port for them, and no hook. */
    const listening = () => (ownListening ??= listen());

    async function listen(): Promise<void> {
      const { own } = parts();
      if (!own) return;
      use(Game).onJoin((session) => own.noteSession(session));
      use(Admission).enter(({ applicant }) =>
        own.rooms.get(applicant.channel.id)?.opening?.then((isOpen) => (isOpen ? undefined : UNAVAILABLE)),
      );
      const { ip = null, tls } = { ip: undefined, ...room_port };
      own.address = { ip, tls, port: await use(RoomChannels).listen(room_port) };
    }

    async function offer(kind: RoomKind): Promise<void> {
      await parts().own?.checkKind(kind);
      await listening();
      parts().owners.announce();
      await use(Directory).addHost(kind.host);
    }

    function addKind(kind: RoomKind): () => void {
      const { own, owners } = parts();
      // The same plugin may run in a gateway, which leaves the rooms to others.
      if (!own) return () => undefined;
      if (own.kinds.has(kind.kind))
        throw new RealmgateError('plugin', `There is already a kind of room "${kind.kind}".`);
      own.kinds.set(kind.kind, kind);
      if (hasStarted)
        offer(kind).catch((error: unknown) =>
          log.error({ kind: kind.kind, cause: messageOf(error) }, 'Cannot offer a kind of room'),
        );
      return () => {
        own.kinds.delete(kind.kind);
        // Later, since a reload puts the kind back at once.
        queueMicrotask(() => owners.announce());
      };
    }

    return {
      awake() {
        provide(Rooms, (scope) => roomsFor(scope, parts()));
        provide(RoomRouting, () => parts().joins);
      },
      async init() {
        const { own, owners, processes } = parts();
        use(Directory).setRooms(owners);
        rooms.forEach(addKind);
        if (own) {
          const filler = new Filler(owners, processes);
          FILL.answer(processes, (wish) => filler.fill(wish));
          answerRequests(processes, own);
          handleOperations(use(Operations), own);
          for (const meter of roomMeters(own)) use(Meters).add(meter);
        }
        every(ANNOUNCE_MS, () => owners.announce());
        processes.onChange(() => owners.announce());
        await owners.start();
      },
      // By now every plugin has added its protocols and kinds.
      async readyExecute() {
        const { own } = parts();
        hasStarted = true;
        for (const kind of own?.kinds.values() ?? []) await offer(kind);
      },
    };
  };
}
