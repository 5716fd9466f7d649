import type { ChannelAdmission } from '../admission/index.js';
import { Processes, type ChannelLease } from '../directory/index.js';
import { Workers } from '../net/index.js';
import { defineService, type Context } from '../plugins/index.js';
import type { Channels } from './channels.js';
import type { Channel } from './game.js';
import type { ChannelConfig } from './settings.js';
import { RoomPort, type RoomPortConfig } from './tcp/room-port.js';

/** What the rooms module needs of the game core: channels with no row, and one TCP port for all of them. */
export interface RoomChannels {
  /** Binds the port, and gives the number that clients are told. */
  listen(config: RoomPortConfig): Promise<number>;
  /** Throws if the channel names a protocol that there is not. */
  check(config: ChannelConfig): void;
  /** `onClosed` is called after its sessions have ended. */
  open(
    config: ChannelConfig,
    lease: ChannelLease,
    onClosed: () => void,
  ): { channel: Channel; admission: ChannelAdmission };
  /** The sessions and the channels of this process, added up. */
  readonly load: number;
}

export const RoomChannels = defineService<RoomChannels>('realmgate.room-channels');

export const roomChannelsOf = (channels: Channels, { use, has }: Context): RoomChannels => ({
  listen(config) {
    channels.roomPort = new RoomPort(
      config,
      channels.deps,
      use(Processes).self,
      has(Workers) ? use(Workers) : undefined,
    );
    return channels.roomPort.listen();
  },
  check: (config) => void channels.protocols.of(config),
  open: (config, lease, onClosed) => channels.openRoom(config, lease, onClosed),
  get load() {
    return channels.deps.game.sessions.size + channels.live.size;
  },
});
