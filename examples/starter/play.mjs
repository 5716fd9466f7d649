// A player in a terminal: node play.mjs [gateway]
import { createInterface } from 'node:readline';
import { Client } from 'realmgate/client';
import { Guess, Hint, Won } from './packets.mjs';

const client = new Client(process.argv[2] ?? 'http://127.0.0.1:44500');
client.on(Hint, ({ text }) => console.log(text));
client.on(Won, ({ winner, number }) => console.log(`Player ${winner} found ${number}. I have picked another.`));
client.on('closed', ({ message }) => {
  console.log(message);
  process.exit();
});
client.on('retry', ({ cause }) => console.log(`${cause.message} Trying again.`));
await client.join('tavern').catch(({ message }) => {
  console.error(message);
  process.exit(1);
});

for await (const line of createInterface({ input: process.stdin })) {
  if (/^\d+$/.test(line.trim()) && Number(line) < 256) client.send(Guess, { number: Number(line) });
  else console.log('Type a number up to 255.');
}
await client.close();
