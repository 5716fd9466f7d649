import { defineRequest, Directory, Processes, type ChannelRow } from '../directory/index.js';
import { AddressLimits } from '../net/index.js';
import { Operations, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { Store } from '../store/index.js';
import type { Refusal, RefusalReason } from '../wire/index.js';
import { AddressBans } from './address-bans.js';
import { Admission } from './admission.js';
import { refusalOf } from './bans.js';
import { NO_SEATS, UNAVAILABLE, unavailableAt, type Application, type SeatProvider } from './seat-provider.js';
import { Hooks } from './hooks.js';
import { applicantFor, ChannelAdmission, reserveWhereChosen, runChecks, type GroupGrant } from './channel-admission.js';
import type { AddressQuotas } from './seats.js';
import type { AdmissionLimits } from './settings.js';

const GROUP = defineRequest<{ id: string; applications: Application[] }, GroupGrant>('admission.group');

export function admissionPlugin({ limits }: { limits: AdmissionLimits }): Plugin {
  const module: Module = ({ provide, use, signal }) => {
    const channels = new Map<string, ChannelAdmission>();
    /** The channels that are passing to another process, each with the promise that they have. */
    const redirected = new Map<string, Promise<void>>();
    const providers = { remote: NO_SEATS, external: NO_SEATS };
    const refusals = new Map<RefusalReason, number>();
    const hooks = new Hooks(limits.check_seconds);
    let ownQuotas: AddressQuotas | undefined;
    let bans: AddressBans | undefined;

    const quotas = () =>
      (ownQuotas ??= {
        passes: use(AddressLimits).quota('connections_per_address', limits.connections_per_address),
        reservations: use(AddressLimits).quota('reservations_per_address', limits.reservations_per_address),
      });

    function checkAddress(address: string): Refusal | undefined {
      const ban = bans?.of(address);
      return ban && refusalOf(ban);
    }

    function endBannedPasses(): void {
      for (const { seats } of channels.values()) {
        // The newest first, so that a seat which is freed does not go to another of the banned in the queue.
        for (const pass of seats.passes.reverse()) {
          const ban = bans?.of(pass.applicant.address);
          if (ban) pass.end('banned', ban.message);
        }
      }
    }

    const local: SeatProvider = {
      reserve: ({ id }, application) =>
        orNextOwner(id, channels.get(id)?.reserve(application), (row) => providers.remote.reserve(row, application)),
      wait: ({ id }, ticket) =>
        orNextOwner(id, channels.get(id)?.wait(ticket), (row) => providers.remote.wait(row, ticket)),
      attach: ({ id }, ...client) =>
        channels.get(id)?.attach(...client) ??
        orNextOwner(id, undefined, (row) => providers.remote.attach(row, ...client)),
      release: ({ id }, ticket, evenIfHeld) => channels.get(id)?.release(ticket, evenIfHeld),
    };

    async function orNextOwner<Answer>(
      id: string,
      asked: Promise<Answer | Refusal> | undefined,
      askAgain: (channel: ChannelRow) => Promise<Answer | Refusal>,
    ): Promise<Answer | Refusal> {
      const answer = asked ? await asked : UNAVAILABLE;
      if (answer !== UNAVAILABLE || !redirected.has(id)) return answer;
      await redirected.get(id);
      const channel = use(Directory).channel(id);
      return channel ? askAgain(channel) : UNAVAILABLE;
    }

    const providerOf = ({ id, owner }: ChannelRow) =>
      channels.has(id) || redirected.has(id) ? local : providers[owner === null ? 'external' : 'remote'];
    /** A channel may have changed hands while its client waited. */
    const current = (channel: ChannelRow) => use(Directory).channel(channel.id) ?? channel;

    /** A replaced worker may stop while it holds the wait, and the place has passed to the next owner by then. */
    const wait: Admission['wait'] = async (channel, ticket) => {
      const asked = current(channel);
      const answer = await providerOf(channel).wait(asked, ticket);
      if (answer.status === 1 || answer.reason !== 'unavailable' || current(channel).owner === asked.owner)
        return answer;
      const again = await wait(current(channel), ticket);
      return again.status === 1 ? again : answer;
    };

    const service = (scope: Scope): Admission => ({
      reserve: (channel, application) =>
        use(Directory).isOpen(channel)
          ? providerOf(channel).reserve(channel, application)
          : Promise.resolve(unavailableAt(use(Directory).host(channel.parent))),
      wait,
      attach: (channel, ticket, connection, received) =>
        providerOf(channel).attach(current(channel), ticket, connection, received),
      release: (channel, ticket, evenIfHeld) => providerOf(channel).release(current(channel), ticket, evenIfHeld),
      check: (hook) => hooks.addCheck(scope, hook),
      enter: (hook) => hooks.addEntry(scope, hook),
      setLogin: (steps) => hooks.setLogin(scope, steps),
      async reserveGroup(id, applications) {
        const owner = use(Directory).channel(id)?.owner;
        return owner ? GROUP.ask(use(Processes), owner, { id, applications }).catch(() => UNAVAILABLE) : UNAVAILABLE;
      },
      runChecks: async (channel, application) => runChecks(applicantFor(channel, application), use(Directory), hooks),
      async checkApplicant(channel, application) {
        const applicant = applicantFor(channel, application);
        return (await runChecks(applicant, use(Directory), hooks)) ?? applicant;
      },
      async identify(channel, application) {
        const applicant = applicantFor(channel, application);
        return (await hooks.run(applicant, [hooks.login.identify])) ?? applicant.identity;
      },
      reserveWhereChosen: (applicant, choose) => reserveWhereChosen(applicant, quotas(), choose),
      checkAddress,
      setProvider(kind, provider) {
        scope.register(() => {
          providers[kind] = provider;
          return () => (providers[kind] = NO_SEATS);
        });
      },
      open(lease, sessions) {
        const deps = { directory: use(Directory), limits, quotas: quotas(), hooks };
        const admission = new ChannelAdmission(lease, sessions, deps);
        channels.set(lease.id, admission);
        lease.setCount(0);
        admission.refresh();
        return admission;
      },
      redirect: ({ id }, replaced) => void redirected.set(id, replaced),
      close: ({ id }) => void channels.delete(id),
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
        GROUP.answer(
          use(Processes),
          ({ id, applications }) => channels.get(id)?.reserveGroup(applications) ?? UNAVAILABLE,
        );
        // A ban may have come while the checks ran.
        use(Admission).enter(({ applicant }) => checkAddress(applicant.address));
        bans = new AddressBans(use(Store));
        await bans.follow(signal, endBannedPasses);
        bans.handle(use(Operations));
      },
    };
  };
  return { name: 'admission', modules: [module] };
}
