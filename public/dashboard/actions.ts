// What an operator can do to hosts and channels.
import { h } from 'preact';
import type { ChannelView, HostView } from '../../src/directory/index.js';
import type { Access } from '../../src/plugins/index.js';
import { route } from '../admin-api.js';
import { counted } from '../inspector/dom.js';
import { may } from './credential.js';
import { ask, type Field } from './form.js';
import { whole } from './format.js';
import { act, change, usePolled, type Answer } from './server.js';
import { describeOverrides } from './status.js';

export type Target = ChannelView | HostView;
export interface Action {
  label: string;
  access: Access;
  run: () => void;
}

const isChannel = (target: Target): target is ChannelView => 'id' in target;
const pathOf = (target: Target) =>
  isChannel(target) ? route`admin/channels/${target.id}` : route`admin/hosts/${target.name}`;
export const titleOf = (target: Target): string =>
  isChannel(target) ? `${target.host} / ${target.name}` : target.name;

const SEATS: Field = { name: 'max_connections', label: 'Seats', kind: 'number' };
const VERSIONS: Field = { name: 'versions', label: 'Client versions', kind: 'list' };
const ANY_VERSION = 'One a line: exact, or a range such as ^2.1.0. Empty takes any.';
const MESSAGE: Field = { name: 'message', label: 'Message to players', kind: 'paragraph' };

function fieldsOf(target: Target): Field[] {
  const rule: Field = { name: 'rule', label: 'Rule', kind: 'code', value: target.rule };
  const update = {
    name: 'update_url',
    label: 'Update URL',
    value: target.update_url,
    hint: 'Given to clients whose version is refused.',
  };
  if (isChannel(target)) {
    return [
      { ...SEATS, value: target.max_connections, required: true, hint: 'A lower number puts nobody out.' },
      { ...VERSIONS, value: target.versions, hint: ANY_VERSION },
      update,
      { ...rule, hint: 'Who may join, such as claims.beta == 1. Empty lets everyone in.' },
      { name: 'listed', label: 'Show in the server list', kind: 'check', value: target.listed },
    ];
  }
  const hint = 'Empty leaves each channel as it is.';
  return [
    { ...rule, hint: 'For maintenance: only those who pass may join, as in claims.tester == 1.' },
    {
      ...MESSAGE,
      label: 'Message to those kept out',
      value: target.message,
      hint: 'By the rule, or while the host is offline.',
    },
    { ...SEATS, label: 'Seats in each channel', hint },
    { ...VERSIONS, label: 'Client versions in each channel', hint },
    update,
  ];
}

function describeSwitch(target: Target): string {
  const title = titleOf(target);
  if (target.is_offline) return `${title} is offline. Those inside play on.`;
  if (!isChannel(target) || target.open) return `${title} is online.`;
  const cause = target.owner !== null && !target.running ? 'no process runs it' : `its host ${target.host} is offline`;
  return `${title} is switched on, but takes no players, since ${cause}.`;
}

export const setOnline = (target: Target, isOnline: boolean): Promise<void> =>
  act(change<Target>(`PATCH ${pathOf(target)}`, { is_offline: !isOnline }).then(describeSwitch));

/** Sends only what was edited, so that another operator's changes to the rest survive. */
const edit = (target: Target) =>
  ask({
    title: `Edit ${titleOf(target)}`,
    fields: fieldsOf(target),
    verb: 'Save',
    submit: (_, edited) => change(`PATCH ${pathOf(target)}`, edited).then(() => `Saved ${titleOf(target)}.`),
  });

const UNTOLD = 'their protocol or open port carries no notices';

/** What a drain will do to those who are inside now. `query` says where that is. */
function DrainText({ query }: { query: string }): string {
  const { data } = usePolled<Answer<'countSessions'>>(`GET admin/session-count?${query}`);
  const inside = data ? `The ${counted(data.sessions, 'player')} inside` : 'Those inside';
  const warning = data?.untold ? ` ${whole(data.untold)} of them will get no warning, since ${UNTOLD}.` : '';
  const fate = `${data && !warning ? 'warned, then ' : ''}saved and put out`;
  return `It goes offline now. ${inside} will be ${fate} when the time is up.${warning} You can cancel until then.`;
}

const drain = (target: Target) =>
  ask({
    title: `Drain ${titleOf(target)}`,
    text: h(DrainText, { query: isChannel(target) ? route`channel=${target.id}` : route`host=${target.name}` }),
    fields: [
      { name: 'seconds', label: 'Seconds of warning', kind: 'number', value: 300, required: true },
      { ...MESSAGE, value: 'This channel is closing for maintenance.' },
    ],
    verb: 'Drain',
    isFinal: true,
    submit: (filled) => change(`POST ${pathOf(target)}/drain`, filled).then(() => `Draining ${titleOf(target)}.`),
  });

const cancelDrain = (target: Target) =>
  void act(change(`DELETE ${pathOf(target)}/drain`).then(() => `The drain of ${titleOf(target)} is cancelled.`));

export const announce = (channel?: ChannelView): void =>
  ask({
    title: `Announce to ${channel ? titleOf(channel) : 'everyone'}`,
    fields: [{ ...MESSAGE, required: true }],
    verb: 'Send',
    async submit(filled) {
      const told = await change<Answer<'announce'>>('POST admin/announcements', { ...filled, channel: channel?.id });
      const done = `Told ${counted(told.sessions, 'session')}.`;
      return told.untold ? { warning: `${done} ${whole(told.untold)} could not be told, since ${UNTOLD}.` } : done;
    },
  });

const kickAll = (channel: ChannelView) =>
  ask({
    title: `Kick everyone from ${titleOf(channel)}`,
    text: 'Every session ends at once, and the queue is emptied. They can join again.',
    fields: [MESSAGE],
    verb: 'Kick everyone',
    isFinal: true,
    async submit(filled) {
      const kicked = await change<{ sessions: number }>('POST admin/kicks', { ...filled, channel: channel.id });
      return `Kicked ${counted(kicked.sessions, 'session')}.`;
    },
  });

const remove = (target: Target) =>
  ask({
    title: `Remove ${titleOf(target)}`,
    text: 'It leaves the list, and what was set for it is forgotten.',
    verb: 'Remove',
    isFinal: true,
    submit: () => change(`DELETE ${pathOf(target)}`).then(() => `Removed ${titleOf(target)}.`),
  });

/** What a return to the configuration would change. For a host, that is only seats and versions. */
function overridesOf(target: Target, members: ChannelView[]): string[] {
  if (isChannel(target)) return describeOverrides(target, target.overridden);
  return members.flatMap((channel) => {
    const { max_connections, versions } = channel.overridden;
    return describeOverrides(channel, { max_connections, versions }).map((line) => `${channel.name}: ${line}`);
  });
}

const restore = (target: Target, overrides: string[]) =>
  ask({
    title: `Use the file's values for ${titleOf(target)}`,
    text: overrides.join('\n'),
    verb: 'Restore',
    submit: () => change(`DELETE ${pathOf(target)}/overrides`).then(() => `Restored ${titleOf(target)}.`),
  });

export const addExternal = (): void =>
  ask({
    title: 'Add an external channel',
    text: "It lists someone else's server. Realmgate's own channels come from its configuration.",
    fields: [
      ...Object.entries({ id: 'Id', host: 'Host', name: 'Name', ip: 'Address' }).map(([name, label]) => ({
        name,
        label,
      })),
      { name: 'port', label: 'Port', kind: 'number' } as const,
      SEATS,
    ].map((field) => ({ ...field, required: true })),
    verb: 'Add',
    submit: (filled) => change('POST admin/channels', filled).then(() => 'Added the channel.'),
  });

/** What this operator can do to it just now, the most usual first. `members` are a host's channels. */
export function actionsOf(target: Target, isCountingDown: boolean, members: ChannelView[]): Action[] {
  const actions: Action[] = [];
  const add = (label: string, access: Access, run: () => unknown) => actions.push({ label, access, run });
  add('Edit', 'admin', () => edit(target));
  if (isChannel(target) && !target.running) add('Remove', 'admin', () => remove(target));
  else if (isCountingDown) add('Cancel drain', 'admin', () => cancelDrain(target));
  else add('Drain', 'admin', () => drain(target));
  if (!isChannel(target) && target.channels === 0) add('Remove', 'admin', () => remove(target));
  if (isChannel(target) && target.running) {
    add('Sessions', 'look', () => (location.hash = route`sessions?channel=${target.id}`));
    add('Entities', 'look', () => (location.hash = route`entities?channel=${target.id}`));
    add('Announce', 'moderate', () => announce(target));
    add('Kick everyone', 'admin', () => kickAll(target));
  }
  const overrides = overridesOf(target, members);
  if (overrides.length > 0) add("Use the file's values", 'admin', () => restore(target, overrides));
  return actions.filter(({ access }) => may(access));
}
