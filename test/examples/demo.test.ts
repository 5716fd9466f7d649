import { describe, expect, test } from 'vitest';
import { Players } from 'realmgate';
import { formatReport } from 'realmgate/testing';
import hunter from '../../examples/demo/bot.js';
import { Caught, Enter, Roster, Said, Say, Scene, Steer } from '../../examples/demo/packets.js';
import { allPlay, clientOf, playUntil } from '../client/support.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { frame, Inbox, joinTcp } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { hasMono, joinCsharp } from '../support/mono.js';
import { scratch } from '../support/scratch.js';
import { steadyPort } from '../support/steady-port.js';
import { enter, startWorld } from './demo-world.js';

const open = useBrowser();
const Jar = { name: 'jar', defaults: { caught: 0 } };

/** A Node client in the meadow. `scenes` gives each scene's walkers, by id. */
async function watcher(gate, name = 'Watcher') {
  const client = Object.assign(clientOf(gate.url, { transport: 'tcp' }), { scenes: new Inbox(), said: new Inbox() });
  client.on(Scene, ({ walkers }) => client.scenes.push(Object.fromEntries(walkers.map((one) => [one.id, one]))));
  client.on(Said, client.said.push);
  await client.join('aurora-1');
  client.send(Enter, { name });
  return client;
}

test('what a player catches is kept across a restart, and opens the Grove', { timeout: 120_000 }, async () => {
  const data = scratch();
  const first = await startWorld(data);
  const client = clientOf(first.url);
  const { tick } = await hunter({ index: 0, client });
  await expect(client.join('grove')).rejects.toMatchObject({ reason: 'rule', message: expect.stringContaining('25') });
  await client.join('aurora-1');
  client.on(Scene, tick);
  const [player] = first.use(Players).online();
  player.get(Jar).caught = 24;
  await new Promise((resolve) => client.on(Caught, resolve));
  await first.stop();

  const again = clientOf((await startWorld(data)).url);
  expect(await again.join({ channel: 'grove', token: client.token })).toMatchObject({ channel: 'grove' });
});

test('a client goes no faster by claiming more, and cannot award itself anything', async () => {
  const gate = await startWorld(scratch());
  const [cheat, other] = [await watcher(gate), await watcher(gate)];
  const forged = Caught.encode({ x: 1, y: 1, worth: 99 });
  forged[7] = 0;
  const worths = [];
  other.on(Caught, ({ worth }) => worths.push(worth));
  cheat.sendFrame(forged);
  const start = (await other.scenes.next((scene) => scene[1]))[1];
  cheat.send(Steer, { dx: 32_000, dy: 0 });
  const moved = (await other.scenes.next((scene) => scene[1].x > start.x))[1];
  expect(moved.x - start.x).toBe(12);
  expect(worths).not.toContain(99);
});

test('a stock client can use the first channel, and hears nothing of the game', async () => {
  const gate = await startWorld(scratch());
  const player = await watcher(gate);
  const tickets = { method: 'POST', body: '{"channel":"aurora-1"}' };
  const stock = await joinTcp({ ticket: async () => (await fetch(`${gate.url}/lobby/tickets`, tickets)).json() });
  for (let scenes = player.scenes.all.length + 2; scenes > 0; scenes--) await player.scenes.next();
  stock.send(frame('mine', { distribution: 0, tag: 7 }));
  expect((await stock.frames.next()).toString()).toContain('mine');
});

test('its bots play it', async () => {
  const { url } = await startWorld(scratch());
  const report = await playUntil((so) => allPlay(so) && so.received > 3, {
    url,
    channels: ['aurora-1'],
    script: hunter,
  });
  expect(report.isClean, formatReport(report)).toBe(true);
  expect(report.received).toBeGreaterThan(3);
});

test('a server with its own configuration does not serve it', async () => {
  expect((await (await startGate()).http('GET', '/demo/')).status).toBe(404);
});

describe.skipIf(!hasBrowser)('in a browser', () => {
  test('keys move the player, chat stays text, and the Grove says what it takes', async () => {
    const gate = await startWorld(scratch());
    const page = await enter(open, gate, '<b>Ann</b>');
    const other = await watcher(gate, '<img src=x>');
    const start = (await other.scenes.next())[1];
    await page.keyboard.down('ArrowLeft');
    await other.scenes.next((scene) => scene[1].x < start.x - 30);
    await page.keyboard.up('ArrowLeft');

    await page.keyboard.press('Enter');
    await page.keyboard.type('was 你好');
    await page.keyboard.press('Enter');
    expect(await other.said.next()).toEqual({ id: 1, text: 'was 你好' });
    other.send(Say, { text: '<script>alert(1)</script>' });
    await expect
      .poll(() => page.locator('#lines li').allTextContents())
      .toEqual(['<b>Ann</b> was 你好', '<img src=x> <script>alert(1)</script>']);

    await page.click('#channels-button');
    await page.click('#channel-grove');
    await expect.poll(() => page.textContent('#message')).toContain('25');
    await page.click('#channel-aurora-2');
    await expect.poll(() => page.textContent('#channels-button')).toBe('Aurora: Channel 2');
  });

  test.skipIf(!hasMono)(
    'two pages, a Node TCP client and the C# client in one channel each see the others',
    async () => {
      const gate = await startWorld(scratch());
      const pages = [await enter(open, gate, 'Ann'), await enter(open, gate, 'Bob')];
      const node = await watcher(gate, 'Node');
      const csharp = await joinCsharp(gate, { channel: 'aurora-1' });
      await csharp.send(Enter.encode({ name: 'Mono' }));
      const roster = await csharp.frames.next((bytes) => Roster.tryDecode(bytes)?.walkers.length === 4);
      expect(Roster.decode(roster).walkers.map(({ name }) => name)).toEqual(['Ann', 'Bob', 'Node', 'Mono']);
      await node.scenes.next((scene) => Object.keys(scene).length === 4);

      for (const page of pages) {
        await page.fill('#chat', 'from a page');
        await page.press('#chat', 'Enter');
      }
      node.send(Say, { text: 'from Node' });
      await csharp.send(Say.encode({ text: 'from C#' }));
      for (const page of pages) {
        await expect
          .poll(async () => (await page.locator('#lines li').allTextContents()).sort())
          .toEqual(['Ann from a page', 'Bob from a page', 'Mono from C#', 'Node from Node']);
      }
      const speakers = (lines) => lines.map(({ id }) => id).sort();
      await expect.poll(() => speakers(node.said.all)).toEqual([1, 2, 3, 4]);
      await expect
        .poll(() => speakers(csharp.frames.all.flatMap((bytes) => Said.tryDecode(bytes) ?? [])))
        .toEqual([1, 2, 3, 4]);
    },
  );

  test('a guest is the same after a ban, and a new one only if the server does not know its token', async () => {
    const gate = await startWorld(scratch());
    const page = await enter(open, gate, 'Ann');
    const online = () => gate.use(Players).online();
    const [{ id }] = online();
    await gate.admin.ban({ id, seconds: 600, message: 'Cool off.' });
    await expect.poll(() => page.textContent('#message')).toBe('Cool off.');
    await page.click('#channel-aurora-1');
    await expect.poll(() => page.textContent('#message')).toContain('ends in 10 minutes');
    await gate.admin.unban({ id });
    await page.click('#channel-aurora-1');
    await expect.poll(() => online()[0]?.id).toBe(id);

    await page.evaluate(() => localStorage.setItem('fireflies guest Ann', 'guest:wiped.token'));
    await page.reload();
    await page.fill('#name', 'Ann');
    await page.click('#channel-aurora-1');
    await expect.poll(() => page.evaluate(() => localStorage.getItem('fireflies guest Ann'))).not.toContain('wiped');
  });

  test('a finger moves the player, and closing the page frees the seat', async () => {
    const gate = await startWorld(scratch());
    const page = await enter(open, gate, 'Ann', {
      viewport: { width: 390, height: 760 },
      hasTouch: true,
      isMobile: true,
    });
    const other = await watcher(gate);
    const start = (await other.scenes.next())[1];
    const screen = await page.context().newCDPSession(page);
    await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: 380, y: 380 }] });
    await other.scenes.next((scene) => scene[1].x > start.x + 30);
    expect(await page.isVisible('#dash')).toBe(true);
    await page.goto('about:blank');
    await expect.poll(() => other.seen.left.all).toEqual([1]);
  });

  test('the list follows the server through a restart, and the player is the same afterwards', async () => {
    const data = scratch();
    const gate = await startWorld(data);
    const front = await steadyPort();
    front.leadTo(gate);
    const page = await enter(open, front, 'Ann');
    gate.use(Players).online()[0].get(Jar).caught = 40;
    await gate.stop();
    await expect.poll(() => page.textContent('#channels')).toBe('Looking for the server…');
    front.leadTo(await startWorld(data));
    await page.click('#channel-grove');
    await expect.poll(() => page.textContent('#channels-button')).toBe('Borealis: The Grove');
    await expect.poll(async () => Number(await page.textContent('#caught'))).toBeGreaterThanOrEqual(40);
  });
});
