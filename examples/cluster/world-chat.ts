import { Cluster, definePlugin, Game, type Module } from 'realmgate';
import { definePacket, t } from 'realmgate/packets';

export const Shout = definePacket({ name: 'Shout', tag: 2, subject: 1, fields: { text: t.string } });
export const Shouted = definePacket({
  name: 'Shouted',
  tag: 2,
  subject: 2,
  sentBy: 'server',
  fields: { text: t.string },
});

const worldChat: Module = ({ use }) => ({
  init() {
    const [game, cluster] = [use(Game), use(Cluster)];
    game.on(Shout, ({ text }, { channel, id }) => cluster.publish('world-chat', `${channel.id}/${id}: ${text}`));
    cluster.subscribe('world-chat', (text) => game.broadcast(Shouted, { text: String(text) }));
  },
});

export default definePlugin({ name: 'world-chat', modules: [worldChat] });
