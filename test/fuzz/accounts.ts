// Sound requests about accounts, with their names, passwords, tokens or shapes changed.
import assert from 'node:assert/strict';
import { mutateJson, textMutator } from './mutate.ts';
import { serverTarget, TOKEN } from './server.ts';

const PASSWORD = 'correct horse';
const NAMES = ['Ann', 'Zoë Straße', '小白', 'a.b@example.org'];
const ENDLESS = 1e9;

const config = {
  auth: { guests: true, accounts: { hash_cost: 1 } },
  limits: { ticket_seconds: 0.2, wrong_passwords_per_account: ENDLESS, requests_per_second: ENDLESS },
};

async function prepare(gate) {
  async function send(method, path, body) {
    const response = await fetch(gate.url + path, { method, body, headers: { authorization: `Bearer ${TOKEN}` } });
    return { status: response.status, answer: await response.json() };
  }
  const post = async (path, body) => (await send('POST', `/lobby/${path}`, JSON.stringify(body))).answer;
  const register = (name) => post('accounts/register', { name, password: PASSWORD });
  const [{ token }, { token: guest }] = [await register('Ann'), await post('guests', {})];
  // No input can know this password, so none may change the account or get into it.
  const victim = await post('accounts/register', { name: 'Anna', password: 'known to nobody' });
  const requests = Object.entries({
    'accounts/register': { name: 'Zoë Straße', password: PASSWORD, guest: null },
    'accounts/login': { name: 'Ann', password: PASSWORD },
    'accounts/password': { token, password: PASSWORD, new_password: 'short' },
    'accounts/link': { token, guest },
    tickets: { channel: 'one', token },
  });
  const words = [...NAMES, 'Anna', PASSWORD, token, guest, victim.id];

  return {
    make(random) {
      const text = textMutator(words)(random);
      const inUrl = encodeURIComponent(text.toWellFormed().slice(0, 300));
      if (random.chance(0.1)) return ['GET', `/admin/auth/accounts?${random.pick(['search', 'after'])}=${inUrl}`];
      const [path, good] = random.pick(requests);
      const field = random.pick(Object.keys(good));
      const changed = random.chance(0.3)
        ? mutateJson(random, good, words)
        : { ...good, [field]: random.chance(0.5) ? text : textMutator([good[field] ?? guest])(random) };
      return ['POST', `/lobby/${path}`, JSON.stringify(changed)?.slice(0, 16_000)];
    },
    async run(input) {
      const { status, answer } = await send(...input);
      assert.ok(status < 500 || answer.message.includes('channel'), `${status} ${answer.message}`);
      assert.ok(status < 400 || ((answer.reason ?? answer.code) && answer.message), 'This is no refusal of ours.');
      assert.notEqual(answer.id, victim.id);
      return status < 400;
    },
  };
}

export const accountTargets = { accounts: () => serverTarget(prepare, config) };
