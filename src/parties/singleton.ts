import type { Cluster, SingletonLease } from '../cluster/index.js';
import type { Processes } from '../directory/index.js';
import { withTimeout, type Context } from '../plugins/index.js';
import type { OnlinePlayers, Presence } from '../presence/index.js';
import { whenAvailable, type Store } from '../store/index.js';
import { Declined, type Notice } from '../wire/index.js';
import { Invitations } from './invitations.js';
import type { Party } from './parties.js';
import { PartyList } from './party-list.js';
import { CHANGES_TOPIC, IS_KEPT, partyRequest } from './requests.js';
import type { PartyLimits } from './settings.js';
import { StoredParties } from './stored-parties.js';

/** An answer waits this long for its change to be durable. */
const WRITE_MS = 1000;
const KEPT_SECONDS = 2;

export interface SingletonDeps {
  limits: PartyLimits;
  store: Store;
  cluster: Cluster;
  processes: Processes;
  presence: Presence;
  online: OnlinePlayers;
  after: Context['after'];
}

/** Holds every party in this process for as long as the lease lasts, and gives the handler of requests. */
export async function runParties(lease: SingletonLease, deps: SingletonDeps) {
  const { limits, store, cluster, processes, presence, online } = deps;
  const { signal } = lease;
  const stored = new StoredParties(store, lease);
  const [loaded] = await Promise.all([whenAvailable(() => stored.load(), signal), online.ready()]);
  signal.throwIfAborted();

  const after: Context['after'] = (milliseconds, task) => deps.after(milliseconds, () => signal.aborted || task());
  const notify = (players: Iterable<string>, notice: Notice) => void presence.notify(players, notice);
  const invitations = new Invitations({ limits, after, notify, save: (id, one) => stored.save(id, one) });
  const list = new PartyList(loaded.parties, {
    mostMembers: limits.party_size,
    invitations,
    isOnline: online.has,
    onChange,
  });
  /** For each member who is offline, the function that cancels their removal. */
  const away = new Map<string, () => void>();

  function onChange(party: Party | undefined, before: Party | undefined): void {
    const id = party?.id ?? before?.id;
    if (id !== undefined) stored.save(id, party);
    const gone = before?.members.filter((member) => !party?.members.includes(member)) ?? [];
    notify(gone, { type: 'party', party: null });
    if (party) notify(party.members, { type: 'party', party });
    for (const player of [...gone, ...(party?.members ?? [])]) reviewAbsence(player);
    cluster.publish(CHANGES_TOPIC, { party, before });
  }

  function reviewAbsence(player: string): void {
    if (online.has(player) || !list.of(player)) {
      away.get(player)?.();
      away.delete(player);
    } else if (!away.has(player)) {
      away.set(
        player,
        after(limits.party_away_seconds * 1000, () => removeUnlessKept(player)),
      );
    }
  }

  async function removeUnlessKept(player: string): Promise<void> {
    const absence = away.get(player);
    const answers = await Promise.all(
      [processes.self, ...cluster.others()].map((process) =>
        IS_KEPT.ask(processes, process, player, KEPT_SECONDS).catch(() => false),
      ),
    );
    if (signal.aborted || away.get(player) !== absence) return;
    if (!answers.includes(true)) return list.leave(player);
    away.set(
      player,
      after(Math.max(limits.party_away_seconds, KEPT_SECONDS) * 1000, () => removeUnlessKept(player)),
    );
  }

  /** Each new session hears of its party, since its client may be new too. */
  function notePresence(player: string): void {
    const party = list.of(player);
    if (party) notify([player], { type: 'party', party });
    else if (!online.has(player)) invitations.endAllFrom(player);
    reviewAbsence(player);
  }

  signal.addEventListener('abort', presence.onChange(notePresence));
  for (const { members } of loaded.parties) members.forEach(notePresence);
  for (const one of loaded.invitations) {
    invitations.keep(one);
    const party = list.of(one.from);
    const mayInvite = party ? party.leader === one.from : online.has(one.from);
    if (!mayInvite || one.until <= Date.now()) invitations.end(one.from, one.to);
  }

  return async (message: unknown) => {
    const { action, player, other } = partyRequest.parse(message);
    if (action === 'of') return { party: list.of(player) };
    try {
      list[action](player, other);
    } catch (error) {
      if (error instanceof Declined) return { declined: { code: error.code, message: error.message } };
      throw error;
    }
    if (!store.problem) await withTimeout(WRITE_MS, stored.written);
    return {};
  };
}
