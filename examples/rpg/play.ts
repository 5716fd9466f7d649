// Plays one hero for a moment: npx tsx examples/rpg/play.ts <name> [url]
import { Client } from 'realmgate/client';
import { Attack, Belongings, CreateHero, ListHeroes, Monster } from './protocol.js';

const [name = 'Ann', url = 'http://127.0.0.1:44500'] = process.argv.slice(2);
const client = new Client(url);
await client.logIn(name, 'correct horse').catch(() => client.register(name, 'correct horse'));

await client.join('town');
const { names } = await client.call(ListHeroes);
if (!names.includes(name)) await client.call(CreateHero, { name });

client.on(Belongings, ({ gold, items }) => console.log(`${name} has ${gold} gold, and ${items.join(', ')}.`));
client.entities.on(Monster, {
  enter(monster) {
    console.log(`There is a ${monster.name} at ${monster.x}, ${monster.y}.`);
    if (monster.name === 'rat') client.call(Attack, { target: monster.id }).catch(console.error);
  },
});
await client.join({ channel: 'forest', hero: name });
setTimeout(() => void client.close(), 4000);
