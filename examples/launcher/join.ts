// Joins the game of host.ts, and chats: npx tsx join.ts URL PASSWORD [NAME]
import { createInterface } from 'node:readline';
import { Client, Refused } from 'realmgate/client';
import { definePacket, t } from 'realmgate/packets';

const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });

const [url, password, name = 'Guest'] = process.argv.slice(2);
if (url === undefined || password === undefined) {
  console.error('Give the address and the password that the host shows, and your name if you like.');
  process.exit(1);
}

const client = new Client(url, { transport: 'tcp', retrySeconds: 5 });
client.on(Say, ({ text }, from) => console.log(`Player ${from}: ${JSON.stringify(text)}`));
client.on('announcement', ({ message }) => console.log(`Host: ${JSON.stringify(message)}`));

try {
  const { session } = await client.join({ channel: 'party', password, name });
  console.log(`You are player ${String(session)}. Type to chat.`);
  const input = createInterface({ input: process.stdin });
  input.on('line', (text) => client.send(Say, { text }, 'others')).on('close', () => void client.leave());
  client.on('closed', ({ message }) => {
    console.log(message || 'You left.');
    input.close();
  });
} catch (error) {
  if (!(error instanceof Refused)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
