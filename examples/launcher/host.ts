// Hosts a game for the local network, as a launcher's "Host" button would: npx tsx host.ts [--password WORD]
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { networkInterfaces } from 'node:os';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { Admission, createRealmgate, Game, refuse, type Module, type Session } from 'realmgate';

const { bind, password } = parseArgs({
  options: {
    bind: { type: 'string', default: '0.0.0.0' },
    password: { type: 'string', default: randomBytes(4).toString('hex') },
  },
}).values;

const digest = (text: unknown) => createHash('sha256').update(String(text)).digest();
const WRONG = refuse('auth', 'That is not the password.');

/** A join request may hold fields of the game's own, and checks see them. */
const doorman: Module = ({ use }) => ({
  init() {
    use(Admission).check(({ request: { password: given } }) =>
      typeof given === 'string' && timingSafeEqual(digest(given), digest(password)) ? undefined : WRONG,
    );
  },
});

// Port 0 is any free port. With a `data` folder in place of `store`, players would be kept between games.
const gate = createRealmgate({
  listen: { host: bind, port: 0 },
  store: 'memory',
  plugins: [{ name: 'doorman', modules: [doorman] }],
});

// A name is a stranger's text, so it is quoted before it reaches the terminal.
const nameOf = ({ request: { name }, id }: Session) =>
  typeof name === 'string' ? JSON.stringify(name.slice(0, 32)) : `Player ${id}`;
gate.on('join', (session) => console.log(`${nameOf(session)} joined from ${session.address}.`));
gate.on('leave', (session, reason) => console.log(`${nameOf(session)} is gone (${reason}).`));

await gate.start();
await gate.use(Game).open({ id: 'party', host: 'LAN', name: 'Party', port: 0, max_connections: 8, relay: true });

const { port } = new URL(gate.url);
const shareable = Object.values(networkInterfaces())
  .flatMap((addresses) => addresses ?? [])
  .filter(({ family, internal }) => bind === '0.0.0.0' && family === 'IPv4' && !internal);
console.log(`Hosting with the password ${password}`);
for (const { address } of shareable) console.log(`  for friends:  http://${address}:${port}`);
console.log(`  for yourself: ${gate.url}`);

// `gate.admin` has the operations of the REST interface, with their types.
const setOffline = async (is_offline: boolean) => {
  await gate.admin.updateChannel({ id: 'party', is_offline });
  return is_offline ? 'Nobody else can join.' : 'Open again.';
};
async function obey(line: string): Promise<string> {
  const [word, ...rest] = line.trim().split(/\s+/);
  if (word === 'lock' || word === 'unlock') return setOffline(word === 'lock');
  if (word === 'who') return `${(await gate.admin.listSessions()).length} playing.`;
  if (word !== 'say' || rest.length === 0) return 'Type lock, unlock, who, say WORDS or quit.';
  return `Told ${(await gate.admin.announce({ message: rest.join(' ') })).sessions}.`;
}

const input = createInterface({ input: process.stdin });
process.once('SIGINT', () => input.close());
console.log(await obey('help'));
for await (const line of input) {
  if (line.trim() === 'quit') break;
  console.log(await obey(line).catch(String));
}
input.close();

// Nothing is left open after this, so the program ends by itself.
await gate.stop();
console.log('Stopped.');
