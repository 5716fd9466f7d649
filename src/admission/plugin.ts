import { Directory, type ChannelRow } from '../directory/index.js';
import { Quota } from '../net/index.js';
import type { Module, Plugin, Scope } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import type { RefusalReason } from '../wire/index.js';
import { Admission } from './admission.js';
import { closedDoor, UNAVAILABLE, type Door } from './door.js';
import { Hooks } from './hooks.js';
import { LocalDoor } from './local-door.js';
import type { Applicant, Pass } from './pass.js';
import { screen } from './screening.js';
import type { AdmissionLimits } from './settings.js';

export function admissionPlugin({ limits }: { limits: AdmissionLimits }): Plugin {
  const module: Module = ({ provide, use }) => {
    const own = new Map<string, LocalDoor>();
    const routes = { remote: closedDoor, external: closedDoor };
    const refusals = new Map<RefusalReason, number>();
    const checks = new Hooks<Applicant>(limits.check_seconds);
    const entries = new Hooks<Pass>(limits.check_seconds);
    const quotas = {
      passes: new Quota(limits.connections_per_address),
      reservations: new Quota(limits.reservations_per_address),
    };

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
      check: (hook, place) => checks.add(scope, hook, place),
      enter: (hook, place) => entries.add(scope, hook, place),
      screen: (channel, application) =>
        screen({ ...application, channel, isOpenAdmission: false }, use(Directory), checks),
      route(kind, door) {
        scope.register(() => {
          routes[kind] = door;
          return () => (routes[kind] = closedDoor);
        });
      },
      open(claim, usher) {
        const door = new LocalDoor(claim, usher, { directory: use(Directory), limits, quotas, checks, entries });
        own.set(claim.id, door);
        claim.setCount(0);
        door.refresh();
        return door;
      },
      close: ({ id }) => void own.delete(id),
      local,
      countRefusal: (reason) => void refusals.set(reason, (refusals.get(reason) ?? 0) + 1),
      refusals,
    });

    return {
      awake: () => provide(Admission, service),
      init: () =>
        use(Meters).add({
          name: 'realmgate_refusals_total',
          help: 'Clients refused, by reason',
          label: 'reason',
          history: 'sum',
          read: () => refusals,
        }),
    };
  };
  return { name: 'admission', modules: [module] };
}
