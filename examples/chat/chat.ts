import { definePlugin, Game, type Module } from 'realmgate';
import { Say, Said } from './chat.packets.js';

const chat: Module = ({ use, command }) => ({
  init() {
    const game = use(Game);
    game.on(Say, ({ text }, { id, channel }) => channel.broadcast(Said, { from: id, text }));
    command('say', { help: 'Tell everyone', run: (words) => game.broadcast(Said, { from: 0, text: words.join(' ') }) });
  },
});
export default definePlugin({ name: 'chat', modules: [chat] });
