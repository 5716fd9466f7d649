import type { ChannelRow, Directory } from '../directory/index.js';
import type { Meter } from './meters.js';

/** Every channel of the service, whoever runs it. So each process gives the same numbers. */
export function directoryMeters(directory: Directory): Meter[] {
  const meter = (name: string, help: string, valueOf: (channel: ChannelRow) => number): Meter => ({
    name,
    help,
    label: 'channel',
    read: () => directory.channels().map((channel) => [channel.id, valueOf(channel)]),
  });
  return [
    meter('realmgate_channel_connections', 'Seats taken', ({ id }) => directory.countOf(id)),
    meter('realmgate_channel_max_connections', 'Seats in all', (channel) => channel.max_connections),
    meter('realmgate_channel_open', '1 while it takes new players', (channel) => Number(directory.isOpen(channel))),
  ];
}
