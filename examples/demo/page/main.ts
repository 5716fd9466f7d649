// The page's side of Fireflies. Each part adds its own handlers to the one client.
import { Client } from 'realmgate/client';
import { startChat } from './chat.js';
import { startLobby } from './lobby.js';
import { startNotices } from './notices.js';
import { startPlay } from './play.js';
import { View } from './view.js';

const client = new Client(new URL('..', location.href), { transport: 'websocket' });
const view = new View();

startLobby(client);
startNotices(client);
startPlay(client, view);
startChat(client, view);
