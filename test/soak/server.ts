import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freeze } from '../support/freeze.ts';

const MAIN = join(import.meta.dirname, '../../dist/node/main.js');
const SHOP = join(import.meta.dirname, 'fixtures/shop.js');
const TOKEN = 'a-token-for-the-soak';

/** The built command, through all its lives. It keeps its port, its data and one log. */
export class Server {
  url;
  /** For each life, its `{ age, bytes }` samples. */
  lives = [];
  #child;
  #born;
  #isUp = false;

  constructor(name, folder, config, fail) {
    Object.assign(this, { name, folder: join(folder, name), config, fail });
    mkdirSync(this.folder);
    process.once('exit', () => this.#child?.kill('SIGKILL'));
  }

  async start() {
    const file = join(this.folder, 'realmgate.json');
    const listen = { port: this.url ? Number(new URL(this.url).port) : 0 };
    writeFileSync(file, JSON.stringify({ listen, auth: { guests: true }, plugins: [SHOP], ...this.config }));
    const child = (this.#child = spawn(process.execPath, ['--expose-gc', MAIN, 'start', '--config', file], {
      env: { ...process.env, REALMGATE_ADMIN_TOKEN: TOKEN },
      stdio: ['ignore', 'pipe', 'pipe'],
    }));
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => appendFileSync(join(this.folder, 'log'), text));
    let banner = '';
    this.url = await new Promise((resolve, reject) => {
      child.stderr.on('data', (text) => {
        const [, url] = /listening on (\S+)\s/.exec((banner += text)) ?? [];
        if (url) resolve(url);
      });
      child.on('close', (code) => {
        if (this.#isUp) this.fail(`${this.name} ended by itself, with ${code}`);
        reject(new Error(`${this.name} did not start: ${banner}`));
      });
    });
    this.#isUp = true;
    this.#born = performance.now();
    this.lives.push([]);
  }

  async #end(signal) {
    this.#isUp = false;
    if (this.#child.kill(signal)) await once(this.#child, 'close', { signal: AbortSignal.timeout(60_000) });
    return this.#child.exitCode;
  }

  kill = () => this.#end('SIGKILL');
  freeze = () => freeze(this.#child);
  thaw = () => this.#child.kill('SIGCONT');

  async shutDown() {
    const code = await this.#end('SIGTERM');
    if (code !== 0) this.fail(`${this.name} stopped with ${code}`);
  }

  async call(path, body) {
    const response = await fetch(this.url + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${TOKEN}` },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(10_000),
    });
    if (!response.ok)
      throw new Error(`${this.name} answered ${path} with ${response.status}: ${await response.text()}`);
    return response.json();
  }

  async weigh() {
    const { output } = await this.call('/admin/commands', { line: 'heap' });
    this.lives.at(-1).push({ age: (performance.now() - this.#born) / 1000, bytes: Number(output) });
  }
}
