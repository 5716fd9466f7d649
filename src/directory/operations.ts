import { z } from 'zod';
import { portNumber } from '../net/index.js';
import { defineOperation } from '../plugins/index.js';
import { channelId, label, ruleText, seatLimit, updateUrl } from './declaration.js';
import { channelRow, hostRow } from './rows.js';
import { versionList } from './versions.js';

/** The switches that both the configuration and an operator can set. */
export const configuredSwitches = z.object({
  versions: versionList.nullable(),
  rule: z.string().nullable(),
  update_url: z.string().nullable(),
  max_connections: z.int(),
  listed: z.boolean(),
});

const channel = z.object({
  ...channelRow.pick({ id: true, name: true, ip: true, versions: true, rule: true, update_url: true }).shape,
  ...channelRow.pick({ drain: true, owner: true }).shape,
  host: z.string(),
  port: z.int(),
  connections: z.int(),
  max_connections: z.int(),
  is_offline: z.boolean(),
  listed: z.boolean(),
  running: z
    .boolean()
    .describe('Whether a live process runs it. Never so for an external channel, whose owner is null.'),
  open: z.boolean().describe('Whether it takes new players.'),
  overridden: configuredSwitches
    .partial()
    .describe("The configuration's value of each switch that an operator has changed."),
});

const host = z.object({
  ...hostRow.pick({ name: true, rule: true, message: true, update_url: true, drain: true }).shape,
  is_offline: z.boolean(),
  channels: z.int(),
  connections: z.int(),
  max_connections: z.int(),
});

export type ChannelView = z.output<typeof channel>;
export type HostView = z.output<typeof host>;

const switches = {
  is_offline: z.boolean().optional(),
  max_connections: seatLimit.optional(),
  versions: versionList.nullable().optional(),
  rule: ruleText.nullable().optional(),
  update_url: updateUrl.nullable().optional(),
};

const message = z.string().max(2000);
const drain = {
  seconds: z.number().min(0).max(86_400),
  message: message.default('This channel is closing.'),
  to: z.string().optional().describe('A channel to move the players to, in place of putting them out.'),
  to_host: z.string().optional().describe('The same, for any listed channel of this host.'),
};
const id = z.string();
const name = z.string();

export const directoryOperations = {
  listChannels: defineOperation({
    route: 'GET /admin/channels',
    commands: {
      channels: { columns: ['id', 'host', 'name', 'port', 'connections', 'max_connections', 'is_offline', 'running'] },
    },
    summary: 'Lists every channel, offline ones too',
    input: z.strictObject({}),
    output: z.array(channel),
  }),
  updateChannel: defineOperation({
    route: 'PATCH /admin/channels/:id',
    commands: {
      online: {
        usage: '<id>',
        help: 'Lets new players into a channel',
        input: { is_offline: false },
        columns: ['id', 'is_offline', 'open', 'connections'],
      },
      offline: {
        usage: '<id>',
        help: 'Keeps new players out of a channel',
        input: { is_offline: true },
        columns: ['id', 'is_offline', 'connections'],
      },
      seats: {
        usage: '<id> <max_connections>',
        help: "Sets a channel's seat limit",
        columns: ['id', 'connections', 'max_connections'],
      },
    },
    summary: "Changes a channel's switches. Offline stops new players only",
    input: z.strictObject({ id, ...switches, listed: z.boolean().optional() }),
    output: channel,
  }),
  restoreChannel: defineOperation({
    route: 'DELETE /admin/channels/:id/overrides',
    commands: {
      'restore-channel': { usage: '<id>', columns: ['id', 'max_connections', 'versions', 'rule'], yields: true },
    },
    summary: "Puts a channel's seats, versions, rule, update URL and listing back to those of the configuration",
    input: z.strictObject({ id }),
    output: channel,
  }),
  addChannel: defineOperation({
    route: 'POST /admin/channels',
    summary: "Adds an external channel: someone else's server",
    input: z.strictObject({
      id: channelId,
      host: label,
      name: label,
      ip: z.union([z.ipv4(), z.ipv6(), z.hostname()], 'Expected an IP address or a host name'),
      port: portNumber.min(1),
      max_connections: z.int().min(0),
      versions: versionList.optional(),
      check: z.enum(['version', 'tcp']).optional(),
    }),
    output: channel,
  }),
  removeChannel: defineOperation({
    route: 'DELETE /admin/channels/:id',
    summary: 'Removes a channel that no live process runs',
    input: z.strictObject({ id }),
    output: channel,
  }),
  drainChannel: defineOperation({
    route: 'POST /admin/channels/:id/drain',
    commands: {
      drain: {
        usage: '<id> <seconds> [message...]',
        help: 'Takes a channel offline, warns those inside, then ends their sessions',
        columns: ['id', 'is_offline', 'connections'],
      },
    },
    summary: 'Takes a channel offline, warns those inside, and ends their sessions after `seconds`',
    input: z.strictObject({ id, ...drain }),
    output: channel,
  }),
  cancelChannelDrain: defineOperation({
    route: 'DELETE /admin/channels/:id/drain',
    commands: { undrain: { usage: '<id>', columns: ['id', 'is_offline', 'connections'] } },
    summary: "Cancels a channel's drain",
    input: z.strictObject({ id }),
    output: channel,
  }),
  listHosts: defineOperation({
    route: 'GET /admin/hosts',
    commands: { hosts: { columns: ['name', 'channels', 'connections', 'max_connections', 'is_offline'] } },
    summary: 'Lists every host',
    input: z.strictObject({}),
    output: z.array(host),
  }),
  updateHost: defineOperation({
    route: 'PATCH /admin/hosts/:name',
    commands: {
      'host-online': {
        usage: '<name>',
        help: 'Lets new players into a host',
        input: { is_offline: false },
        columns: ['name', 'is_offline', 'connections'],
      },
      'host-offline': {
        usage: '<name> [message...]',
        help: 'Keeps new players out of a host',
        input: { is_offline: true },
        columns: ['name', 'is_offline', 'connections'],
      },
    },
    summary: "Changes a host's switches. `max_connections` and `versions` are set on each of its channels",
    input: z.strictObject({ name, ...switches, message: message.nullable().optional() }),
    output: host,
  }),
  restoreHost: defineOperation({
    route: 'DELETE /admin/hosts/:name/overrides',
    commands: { 'restore-host': { usage: '<name>', columns: ['name', 'channels', 'max_connections'], yields: true } },
    summary: "Puts the seats and versions of each of a host's channels back to those of the configuration",
    input: z.strictObject({ name }),
    output: host,
  }),
  removeHost: defineOperation({
    route: 'DELETE /admin/hosts/:name',
    commands: { 'remove-host': { usage: '<name>', columns: ['name'], yields: true } },
    summary: 'Removes a host that has no channel and no kind of room',
    input: z.strictObject({ name }),
    output: host,
  }),
  drainHost: defineOperation({
    route: 'POST /admin/hosts/:name/drain',
    commands: {
      'host-drain': { usage: '<name> <seconds> [message...]', columns: ['name', 'is_offline', 'connections'] },
    },
    summary: 'Drains every channel of a host',
    input: z.strictObject({ name, ...drain }),
    output: host,
  }),
  cancelHostDrain: defineOperation({
    route: 'DELETE /admin/hosts/:name/drain',
    commands: { 'host-undrain': { usage: '<name>', columns: ['name', 'is_offline', 'connections'] } },
    summary: "Cancels a host's drain",
    input: z.strictObject({ name }),
    output: host,
  }),
};
