// The page's side of Fireflies: all that talks to the server is in this file.
import { Client, Refused, type ServerList } from 'realmgate/client';
import { Caught, Dash, Enter, Roster, Said, Say, Scene, Steer } from '../packets.js';
import { readControls } from './controls.js';
import * as ui from './ui.js';
import { View } from './view.js';

const client = new Client(new URL('..', location.href));
const view = new View(ui.canvas);
let servers: ServerList = {};

client.watch(
  (list) => ui.showChannels((servers = list), (channel) => void join(channel)),
  () => ui.showNoServer(),
);

async function join(channel: string, isNewGuest = false): Promise<void> {
  // A guest's token is all that identifies it. One is kept for each name, so that two tabs can be two players.
  const key = `fireflies guest ${ui.playerName()}`;
  const kept = isNewGuest ? null : localStorage.getItem(key);
  try {
    const token = kept ?? (await client.createGuest()).token;
    await client.join({ channel, token, queue: true });
    localStorage.setItem(key, token);
  } catch (error) {
    if (!(error instanceof Refused)) return;
    // The server's data may have been wiped, and the guest with it. The old token stays until a new one gets in.
    if (kept && error.reason === 'auth') return join(channel, true);
    ui.tell(error.message);
  }
}

client.on('joined', ({ session, channel }) => {
  client.send(Enter, { name: ui.playerName() });
  view.start(session);
  ui.showGame(servers, channel);
});
client.on('closed', ({ reason, message }) => {
  ui.showLobby();
  ui.tell(reason === 'replaced' ? `${message} Take another name to play beside yourself.` : message);
});
client.on('state', (state) => ui.showResuming(state === 'resuming'));
client.on('queue', ({ position, size }) => ui.tell(`The channel is full. You are number ${position} of ${size}.`));
client.on('announcement', ({ message }) => ui.addLine('Server', message));
client.on('drain', ({ seconds, message }) => ui.addLine('Server', `Closing in ${seconds} s. ${message}`));

client.on(Scene, (scene) => view.moveTo(scene));
client.on(Caught, (caught) => view.sparkle(caught));
client.on(Roster, ({ walkers }) => {
  view.names = new Map(walkers.map(({ id, name }) => [id, name]));
  ui.showScores(walkers, client.seat?.session);
});
client.on(Said, ({ id, text }) => {
  ui.addLine(view.names.get(id) ?? 'Someone', text);
  view.bubble(id, text);
});

readControls(view, {
  steer: (direction) => client.seat && client.send(Steer, direction),
  dash: () => client.seat && client.send(Dash, undefined),
});
ui.onChat((text) => client.seat && client.send(Say, { text }));
// Without a goodbye, the server would hold the seat for a while in case the player came back.
addEventListener('pagehide', () => void client.leave());
