import { Directory, type ChannelRow } from '../directory/index.js';
import { AddressLimits } from '../net/index.js';
import { Operations, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { Store } from '../store/index.js';
import type { Refusal, RefusalReason } from '../wire/index.js';
import { AddressBans } from './address-bans.js';
import { Admission } from './admission.js';
import { refusalOf } from './bans.js';
import { closedDoor, UNAVAILABLE, type Door } from './door.js';
import { Hooks } from './hooks.js';
import { LocalDoor } from './local-door.js';
import { screen } from './screening.js';
import type { Quotas } from './seats.js';
import type { AdmissionLimits } from './settings.js';

export function admissionPlugin({ limits }: { limits: AdmissionLimits }): Plugin {
  const module: Module = ({ provide, use, signal }) => {
    const own = new Map<string, LocalDoor>();
    const routes = { remote: closedDoor, external: closedDoor };
    const refusals = new Map<RefusalReason, number>();
    const hooks = new Hooks(limits.check_seconds);
    let quotas: Quotas | undefined;
    let bans: AddressBans | undefined;

    function screenAddress(address: string): Refusal | undefined {
      const ban = bans?.of(address);
      return ban && refusalOf(ban);
    }

    function endBannedPasses(): void {
      for (const { seats } of own.values()) {
        // The newest first, so that a seat which is freed does not go to another of the banned in the queue.
        for (const pass of seats.passes.reverse()) {
          const ban = bans?.of(pass.applicant.address);
          if (ban) pass.end('banned', ban.message);
        }
      }
    }

    const gone = Promise.resolve(UNAVAILABLE);
    const local: Door = {
      admit: ({ id }, application) => own.get(id)?.admit(application) ?? gone,
      wait: ({ id }, ticket) => own.get(id)?.wait(ticket) ?? gone,
      attach: ({ id }, ticket, connection, received) => own.get(id)?.attach(ticket, connection, received) ?? gone,
      release: ({ id }, ticket, evenIfHeld) => own.get(id)?.release(ticket, evenIfHeld),
    };
    const doorOf = ({ id, owner }: ChannelRow) =>
      own.has(id) ? local : routes[owner === null ? 'external' : 'remote'];

    const service = (scope: Scope): Admission => ({
      admit: (channel, application) =>
        use(Directory).isOpen(channel) ? doorOf(channel).admit(channel, application) : gone,
      wait: (channel, ticket) => doorOf(channel).wait(channel, ticket),
      attach: (channel, ticket, connection, received) => doorOf(channel).attach(channel, ticket, connection, received),
      release: (channel, ticket, evenIfHeld) => doorOf(channel).release(channel, ticket, evenIfHeld),
      check: (hook) => hooks.addCheck(scope, hook),
      enter: (hook) => hooks.addEntry(scope, hook),
      setLogin: (steps) => hooks.setLogin(scope, steps),
      screen: (channel, application) =>
        screen({ ...application, channel, isOpenAdmission: false }, use(Directory), hooks),
      screenAddress,
      route(kind, door) {
        scope.register(() => {
          routes[kind] = door;
          return () => (routes[kind] = closedDoor);
        });
      },
      open(claim, usher) {
        quotas ??= {
          passes: use(AddressLimits).quota('connections_per_address', limits.connections_per_address),
          reservations: use(AddressLimits).quota('reservations_per_address', limits.reservations_per_address),
        };
        const door = new LocalDoor(claim, usher, { directory: use(Directory), limits, quotas, hooks });
        own.set(claim.id, door);
        claim.setCount(0);
        door.refresh();
        return door;
      },
      close: ({ id }) => void own.delete(id),
      local,
      countRefusal({ reason, limit }) {
        // An address's limit has counted its own.
        if (limit === undefined) refusals.set(reason, (refusals.get(reason) ?? 0) + 1);
      },
    });

    return {
      awake: () => provide(Admission, service),
      async init() {
        const byLimit = use(AddressLimits).refusals;
        use(Meters).add({
          name: 'realmgate_refusals_total',
          help: 'Clients refused, by reason',
          label: 'reason',
          history: 'sum',
          read() {
            const limited = [...byLimit.values()].reduce((sum, count) => sum + count, refusals.get('limit') ?? 0);
            return limited ? new Map(refusals).set('limit', limited) : refusals;
          },
        });
        use(Meters).add({
          name: 'realmgate_address_refusals_total',
          help: "Refusals by a limit on the client's address, by its key",
          label: 'limit',
          read: () => byLimit,
        });
        // A ban may have come while the checks ran.
        use(Admission).enter(({ applicant }) => screenAddress(applicant.address));
        bans = new AddressBans(use(Store));
        await bans.follow(signal, endBannedPasses);
        bans.handle(use(Operations));
      },
    };
  };
  return { name: 'admission', modules: [module] };
}
