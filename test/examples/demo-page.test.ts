import { describe, expect, test, vi } from 'vitest';
import { Commands, Entities, Game, Players } from 'realmgate';
import { Enter, Fly, RACE, Say, Walker } from '../../examples/demo/world.js';
import { clientOf, portOf, startProxy } from '../client/support.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { scratch } from '../support/scratch.js';
import { steadyPort } from '../support/steady-port.js';
import { enter, meadowOf, play, startWorld, walkIn } from './demo-world.js';

const open = useBrowser();
const Jar = { name: 'jar', defaults: { caught: 0 } };
const phone = (width, height) => ({ viewport: { width, height }, hasTouch: true, isMobile: true });
const SMALL = { viewport: { width: 640, height: 500 } };

const lines = (page, kind = 'li') => page.locator(`#lines ${kind}`).allTextContents();
const textOf = (page, selector) => expect.poll(() => page.textContent(selector));
const walkerOf = (gate) => meadowOf(gate).all(Walker)[0];

async function say(page, text) {
  await page.fill('#chat', text);
  await page.press('#chat', 'Enter');
}

async function expectToWalkLeft(page, gate) {
  const { x } = walkerOf(gate);
  await page.keyboard.down('ArrowLeft');
  await expect.poll(() => walkerOf(gate).x).toBeLessThan(x - 30);
  await page.keyboard.up('ArrowLeft');
}

/** The notice has these words, lies wholly within the window, and is covered by nothing. */
async function expectInSight(page, id, words) {
  await textOf(page, id).toMatch(words);
  const isInSight = await page.locator(`${id} p`).evaluate((notice) => {
    const { left, top, right, bottom } = notice.getBoundingClientRect();
    const corners = [document.elementFromPoint(left + 1, top + 1), document.elementFromPoint(right - 1, bottom - 1)];
    return corners.every((corner) => notice.contains(corner));
  });
  expect(isInSight, id).toBe(true);
}

describe.skipIf(!hasBrowser)('the demo in a browser', () => {
  test('the front page leads to it, keys walk and catch, and what players type stays text', async () => {
    const gate = await startWorld(scratch());
    const page = await open(gate.url, SMALL);
    await page.click('text=Play at /demo/');
    await play(page, '<b>Ann</b>');
    const other = await walkIn(gate, '<img src=x>');
    await expectToWalkLeft(page, gate);
    const { x, y } = walkerOf(gate);
    meadowOf(gate).spawn(Fly, { x: x - 60, y, worth: 1, heading: 0 });
    await page.keyboard.down('a');
    await textOf(page, '#caught').not.toBe('0');
    await page.keyboard.up('a');

    await page.keyboard.press('Enter');
    await page.keyboard.type('was 你好');
    await page.keyboard.press('Enter');
    expect(await other.said.next()).toMatchObject({ name: '<b>Ann</b>', text: 'was 你好' });
    await other.call(Say, { text: '<script>alert(1)</script>' });
    await expect.poll(() => lines(page)).toEqual(['<b>Ann</b> was 你好', '<img src=x> <script>alert(1)</script>']);

    await page.click('#channels-button');
    await page.click('#channel-grove');
    await textOf(page, '#message').toContain('25');
    await page.click('#channel-aurora-2');
    await textOf(page, '#channels-button').toBe('Aurora: Channel 2');
  });

  test('every line that is typed during a drop arrives, and one that does not is marked', async () => {
    const gate = await startWorld(scratch());
    const proxy = await startProxy(portOf(gate));
    const page = await enter(open, proxy, 'Ann', SMALL);
    const other = await walkIn(gate);
    proxy.swallow();
    for (const text of ['one', 'two', 'three']) await say(page, text);
    await page.locator('#stalled').waitFor();
    expect(await lines(page, '.sending')).toEqual(['Ann one', 'Ann two', 'Ann three']);
    proxy.cut();
    await expect.poll(() => other.said.all.map(({ text }) => text)).toEqual(['one', 'two', 'three']);
    await expect.poll(() => lines(page, '.sent')).toHaveLength(3);
    expect(await page.isVisible('#stalled')).toBe(false);

    await page.evaluate(() => {
      const input = document.querySelector('#chat');
      for (let count = 1; count <= 12; count++) {
        input.value = `flood ${count}`;
        input.form.requestSubmit();
      }
    });
    await expect.poll(async () => (await lines(page, '.failed')).at(-1)).toMatch(/flood 12.*too fast/);
    const failed = (await lines(page, '.failed')).length;
    await expect.poll(() => other.said.all.length + failed).toBe(15);

    proxy.swallow(0, Infinity);
    await say(page, 'last words');
    for (const session of gate.use(Game).channels.get('aurora-1').sessions.values()) session.close();
    await page.locator('#lines .failed', { hasText: /last words.*may not have been sent/ }).waitFor();
  });

  test('a player whom 0.1.0 stored keeps their catches under a new name, and a new player starts at 0', async () => {
    const gate = await startWorld(scratch());
    const { token } = await (await fetch(`${gate.url}/lobby/guests`, { method: 'POST' })).json();
    const old = await walkIn(gate, 'Bob', { token });
    const [player] = gate.use(Players).online();
    player.get(Jar).caught = 300;
    await old.leave();
    const localStorage = [
      { name: 'fireflies name', value: 'Bob' },
      { name: 'fireflies guest Bob', value: token },
    ];
    const storageState = { cookies: [], origins: [{ origin: gate.url, localStorage }] };
    const page = await enter(open, gate, 'BOB', { ...SMALL, storageState });
    await textOf(page, '#caught').toMatch(/^3\d\d$/);

    await page.reload();
    expect(await page.locator('#guest option').allTextContents()).toEqual(['New player', 'BOB']);
    await page.selectOption('#guest', '');
    expect(await page.textContent('#guest-hint')).toContain('starts at 0');
    await play(page, 'Cy');
    await textOf(page, '#caught').toMatch(/^\d\d?$/);

    await page.evaluate(() => window.localStorage.setItem('fireflies guest Cy', 'guest:wiped.token'));
    await page.reload();
    await play(page, 'Cy');
    await textOf(page, '#message').toContain('You start again at 0');
    expect(await page.evaluate(() => window.localStorage.getItem('fireflies guest BOB'))).toBe(token);
  });

  test.each([
    [844, 390],
    [375, 553],
  ])('at %i by %i, refusals, the queue, a kick and a ban are in sight and in plain words', async (width, height) => {
    const keys = { 'aurora-2': { max_connections: 1 }, 'borealis-test': { update_url: 'https://example.org/new' } };
    const gate = await startWorld(scratch(), keys);
    await walkIn(gate, 'Seated', { channel: 'aurora-2' });
    const page = await open(`${gate.url}/demo/`, phone(width, height));
    await page.tap('#channel-borealis-test');
    await expectInSight(page, '#message', /another version/);
    expect(await page.getAttribute('#message a', 'href')).toBe('https://example.org/new');
    await page.tap('#channel-aurora-2');
    await expectInSight(page, '#queue', /number 1 of 1/);

    await play(page, 'W'.repeat(16));
    const score = await page.locator('#scores b').boundingBox();
    expect(score.x + score.width).toBeLessThan(width);
    await page.tap('#channels-button');
    await page.tap('#channel-aurora-2');
    await page.tap('#back');
    await expectInSight(page, '#queue', /number 1 of 1/);
    await page.tap('#queue button');
    await page.locator('#queue').waitFor({ state: 'hidden' });

    const [{ id, session }] = gate.use(Players).online();
    session.close('kicked', 'Be nice');
    await expectInSight(page, '#message', /You were removed from the game.*Be nice/);
    await gate.admin.ban({ id, seconds: 600, message: 'Cool off.' });
    await page.tap('#channel-aurora-1');
    await expectInSight(page, '#message', /You are banned.*Cool off.*ends in 10 minutes/);
    await gate.admin.unban({ id });
    await page.tap('#channel-aurora-1');
    await expect.poll(() => gate.use(Players).online()[0]?.id).toBe(id);
  });

  test('on a phone a finger steers through chat lines, which fade, and a closed panel gives the keys back', async () => {
    const gate = await startWorld(scratch());
    const page = await enter(open, gate, 'Ann', phone(375, 553));
    const other = await walkIn(gate);
    await other.call(Say, { text: 'in the way' });
    const line = await page.locator('#lines li').boundingBox();
    const screen = await page.context().newCDPSession(page);
    const { y } = walkerOf(gate);
    await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: 60, y: line.y + 5 }] });
    await expect.poll(() => walkerOf(gate).y).toBeGreaterThan(y + 30);
    await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await page.evaluate(() => document.getAnimations().forEach((animation) => animation.finish()));
    await expect.poll(() => lines(page)).toEqual([]);

    for (const close of [() => page.keyboard.press('Escape'), () => page.tap('#back')]) {
      await page.tap('#channels-button');
      await page.locator('#lobby').waitFor();
      await close();
      await page.locator('#lobby').waitFor({ state: 'hidden' });
      await expectToWalkLeft(page, gate);
    }
    await page.goto('about:blank');
    await expect.poll(() => other.seen.left.all).toEqual([1]);
  });

  test('a quick match pairs two players, outlasts a refresh, and puts its best in the ranking of the week', async () => {
    const gate = await startWorld(scratch());
    const page = await open(`${gate.url}/demo/`, SMALL);
    await page.fill('#name', '<b>Ann</b>');
    await page.click('#quick-match');
    await textOf(page, '#queue').toContain('Looking for a rival');
    const rival = clientOf(gate.url, { transport: 'tcp' });
    const { channel } = await rival.join({ match: RACE.mode });
    await rival.call(Enter, { name: 'Bob' });
    await textOf(page, '#clock').toMatch(/^\d+ s left/);

    const entities = gate.use(Entities).of(gate.use(Game).channels.get(channel));
    const caught = async () => Number(await page.locator('#scores li', { hasText: 'Ann' }).locator('b').textContent());
    await page.locator('#scores li', { hasText: 'Ann' }).waitFor();
    const { x, y } = entities.all(Walker).find(({ name }) => name !== 'Bob');
    entities.spawn(Fly, { x, y, worth: 1, heading: 0 });
    await expect.poll(caught).toBeGreaterThan(0);
    await page.reload();
    await textOf(page, '#channels-button').toBe('Quick match');
    await expect.poll(caught).toBeGreaterThan(0);

    const later = Date.now() + RACE.seconds * 1000;
    const clock = vi.spyOn(Date, 'now').mockReturnValue(later);
    await expect.poll(() => rival.state).toBe('lobby');
    clock.mockRestore();
    await textOf(page, '#message').toMatch(/<b>Ann<\/b> caught \d+, and Bob caught 0/);
    await textOf(page, '#week').toMatch(/<b>Ann<\/b>\d+/);
  });

  test('a drain counts down until it is cancelled, and the list follows the server through a restart', async () => {
    const data = scratch();
    const gate = await startWorld(data);
    const front = await steadyPort();
    front.leadTo(gate);
    const page = await enter(open, front, 'Ann', SMALL);
    await gate.use(Commands).run('drain aurora-1 seconds=600');
    await textOf(page, '#drain').toMatch(/closes in 59\d s/);
    await gate.use(Commands).run('undrain aurora-1');
    await page.locator('#drain').waitFor({ state: 'hidden' });
    for (const host of ['Aurora', 'Borealis']) await gate.use(Commands).run(`host-offline ${host}`);
    await textOf(page, '#channels').toContain('No channel is open');
    await gate.use(Commands).run('host-online Borealis');

    gate.use(Players).online()[0].get(Jar).caught = 40;
    await gate.stop();
    await textOf(page, '#channels').toBe('Looking for the server…');
    front.leadTo(await startWorld(data));
    await page.click('#channel-grove');
    await textOf(page, '#channels-button').toBe('Borealis: The Grove');
    await expect.poll(async () => Number(await page.textContent('#caught'))).toBeGreaterThanOrEqual(40);
  });
});
