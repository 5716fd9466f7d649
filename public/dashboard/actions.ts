// What an operator can do to hosts and channels.
import type { ChannelView, HostView } from '../../src/directory/index.js';
import { route } from '../admin-api.js';
import { counted } from '../inspector/dom.js';
import { ask, type Field } from './form.js';
import { act, change } from './server.js';

export type Target = ChannelView | HostView;
export interface Action {
  label: string;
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
    { ...MESSAGE, label: 'Message to those kept out', value: target.message },
    { ...SEATS, label: 'Seats in each channel', hint },
    { ...VERSIONS, label: 'Client versions in each channel', hint },
    update,
  ];
}

export const setOnline = (target: Target, isOnline: boolean): Promise<void> =>
  act(
    `PATCH ${pathOf(target)}`,
    { is_offline: !isOnline },
    `${titleOf(target)} is ${isOnline ? 'online' : 'offline. Those inside play on'}.`,
  );

/** Sends only what was edited, so that another operator's changes to the rest survive. */
const edit = (target: Target) =>
  ask({
    title: `Edit ${titleOf(target)}`,
    fields: fieldsOf(target),
    verb: 'Save',
    submit: (_, edited) => change(`PATCH ${pathOf(target)}`, edited).then(() => `Saved ${titleOf(target)}.`),
  });

const drain = (target: Target) =>
  ask({
    title: `Drain ${titleOf(target)}`,
    text: `It goes offline now. The ${counted(target.connections, 'player')} inside will be warned, then saved and put out when the time is up. You can cancel until then.`,
    fields: [
      { name: 'seconds', label: 'Seconds of warning', kind: 'number', value: 300, required: true },
      { ...MESSAGE, value: 'This channel is closing for maintenance.' },
    ],
    verb: 'Drain',
    isFinal: true,
    submit: (filled) => change(`POST ${pathOf(target)}/drain`, filled).then(() => `Draining ${titleOf(target)}.`),
  });

const cancelDrain = (target: Target) =>
  void act(`DELETE ${pathOf(target)}/drain`, undefined, 'The drain is cancelled.');

export const announce = (channel?: ChannelView): void =>
  ask({
    title: `Announce to ${channel ? titleOf(channel) : 'everyone'}`,
    fields: [{ ...MESSAGE, required: true }],
    verb: 'Send',
    async submit(filled) {
      const told = await change<{ sessions: number }>('POST admin/announcements', { ...filled, channel: channel?.id });
      return `Told ${counted(told.sessions, 'session')}.`;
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

const remove = (channel: ChannelView) =>
  ask({
    title: `Remove ${titleOf(channel)}`,
    text: 'It leaves the list, and what was set for it is forgotten.',
    verb: 'Remove',
    isFinal: true,
    submit: () => change(`DELETE ${pathOf(channel)}`).then(() => `Removed ${titleOf(channel)}.`),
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

/** What can be done to it just now, the most usual first. */
export function actionsOf(target: Target, isCountingDown: boolean): Action[] {
  const actions = [{ label: 'Edit', run: () => edit(target) }];
  if (isChannel(target) && !target.running) return [...actions, { label: 'Remove', run: () => remove(target) }];
  actions.push(
    isCountingDown
      ? { label: 'Cancel drain', run: () => cancelDrain(target) }
      : { label: 'Drain', run: () => drain(target) },
  );
  if (!isChannel(target)) return actions;
  return [
    ...actions,
    { label: 'Sessions', run: () => void (location.hash = route`sessions?channel=${target.id}`) },
    { label: 'Announce', run: () => announce(target) },
    { label: 'Kick everyone', run: () => kickAll(target) },
  ];
}
