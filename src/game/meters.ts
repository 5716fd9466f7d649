import type { Meter } from '../stats/index.js';
import type { GameDeps } from './deps.js';
import type { ChannelRunner } from './channel-runner.js';

export function gameMeters({ sessions, traffic }: GameDeps, runners: Map<string, ChannelRunner>): Meter[] {
  const charted = (name: string, help: string, read: () => number): Meter => ({ name, help, history: 'sum', read });
  return [
    charted('realmgate_sessions', 'Sessions, held ones too', () => sessions.size),
    charted('realmgate_queued', 'Clients that wait for a seat', () =>
      [...runners.values()].reduce((sum, { queueSize }) => sum + queueSize, 0),
    ),
    charted('realmgate_received_frames_total', 'Frames from sessions', () => traffic.framesIn),
    charted('realmgate_received_bytes_total', 'Bytes of frames from sessions', () => traffic.bytesIn),
    charted('realmgate_sent_bytes_total', 'Bytes of frames to sessions', () => traffic.bytesOut),
    {
      name: 'realmgate_channel_queued',
      help: "Clients in the channel's queue",
      label: 'channel',
      // Rooms, which have no port, would each leave a series behind.
      read: () => [...runners].flatMap(([id, { port, queueSize }]) => (port ? [[id, queueSize] as const] : [])),
    },
  ];
}
