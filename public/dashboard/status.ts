import type { ChannelView, HostView } from '../../src/directory/index.js';
import type { Answer } from './server.js';

export type Tone = 'good' | 'warn' | 'bad' | 'faint' | 'drains';

/** The status of a host or a channel, in a word. */
export interface Status {
  word: string;
  tone: Tone;
  queued: number;
  /** The drain that ends first. */
  drain?: { left: number; seconds: number };
  /** It has a drain of its own that counts down, and not only its host's. */
  hasOwnDrain: boolean;
}

export interface ChannelState extends Status {
  channel: ChannelView;
}

export interface HostState extends Status {
  host: HostView;
  /** Those on show, which a search narrows. */
  channels: ChannelState[];
  members: ChannelView[];
}

type Seats = Pick<ChannelView, 'connections' | 'max_connections'>;

const BUSY = 0.9;
/** Channel 2 comes before Channel 10. */
const byName = new Intl.Collator('en', { numeric: true });

export const loadOf = ({ connections, max_connections }: Seats): number =>
  max_connections > 0 ? Math.min(1, connections / max_connections) : 1;

function wordOfOpen(target: Seats): [string, Tone] {
  const load = loadOf(target);
  return load === 1 ? ['Full', 'warn'] : load >= BUSY ? ['Busy', 'warn'] : ['Open', 'good'];
}

function wordOfChannel(channel: ChannelView, host: HostView, isCountingDown: boolean): [string, Tone] {
  if (channel.owner !== null && !channel.running) return ['Down', 'bad'];
  if (isCountingDown) return ['Draining', 'drains'];
  if (channel.is_offline) return [channel.drain ? 'Drained' : 'Offline', 'faint'];
  return host.is_offline ? ['Host offline', 'faint'] : wordOfOpen(channel);
}

function wordOfHost(host: HostView, members: ChannelState[], isCountingDown: boolean): [string, Tone] {
  if (isCountingDown) return ['Draining', 'drains'];
  if (host.is_offline) return [host.drain ? 'Drained' : 'Offline', 'faint'];
  const open = members.map(({ channel }) => channel).filter((channel) => channel.open);
  if (open.length === 0) return ['Nothing open', 'bad'];
  if (host.rule) return ['Restricted', 'warn'];
  // The free seats of a closed channel are of no use to anyone.
  const sum = (countOf: (channel: ChannelView) => number) => open.reduce((total, one) => total + countOf(one), 0);
  return wordOfOpen({
    connections: sum((one) => Math.min(one.connections, one.max_connections)),
    max_connections: sum((one) => one.max_connections),
  });
}

const SWITCHES = [
  ['max_connections', 'seats'],
  ['versions', 'versions'],
  ['rule', 'rule'],
  ['update_url', 'update URL'],
  ['listed', 'listed'],
] as const;

/** Such as `seats 50 (file: 1000)`, for each switch that an operator has changed. */
export function describeOverrides(channel: ChannelView, overridden: ChannelView['overridden']): string[] {
  return SWITCHES.flatMap(([key, label]) => {
    const shown = (value: ChannelView[typeof key] | undefined) =>
      value === null ? (key === 'versions' ? 'any' : 'none') : [value].flat().join(', ');
    return overridden[key] === undefined ? [] : `${label} ${shown(channel[key])} (file: ${shown(overridden[key])})`;
  });
}

function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}

/** Puts together what four operations say. */
export function statesOf(
  hosts: HostView[],
  channels: ChannelView[],
  queues: Answer<'listQueues'>,
  drains: Answer<'listDrains'>,
): HostState[] {
  const queued = new Map(queues.map(({ channel, size }) => [channel, size]));
  const left = new Map(drains.map(({ id, seconds_left }) => [id, seconds_left]));
  const membersOf = groupBy(
    channels.toSorted((a, b) => byName.compare(a.name, b.name)),
    ({ host }) => host,
  );
  function countdownOf({ drain }: ChannelView | HostView): Status['drain'] {
    const seconds = drain ? left.get(drain.id) : undefined;
    return drain && seconds !== undefined ? { left: seconds, seconds: drain.seconds } : undefined;
  }
  return hosts.map((host) => {
    const members = (membersOf.get(host.name) ?? []).map((channel) => {
      const [own, hosts] = channel.running ? [countdownOf(channel), countdownOf(host)] : [];
      const drain = own && hosts && hosts.left < own.left ? hosts : (own ?? hosts);
      const [word, tone] = wordOfChannel(channel, host, drain !== undefined);
      return { channel, word, tone, drain, hasOwnDrain: own !== undefined, queued: queued.get(channel.id) ?? 0 };
    });
    const drain = countdownOf(host);
    const [word, tone] = wordOfHost(host, members, drain !== undefined);
    const status = { word, tone, drain, hasOwnDrain: drain !== undefined };
    return {
      host,
      channels: members,
      members: members.map(({ channel }) => channel),
      ...status,
      queued: members.reduce((sum, one) => sum + one.queued, 0),
    };
  });
}
