import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freeze } from '../support/freeze.ts';

const MAIN = join(import.meta.dirname, '../../dist/node/main.js');
const WEIGH = new URL('fixtures/weigh.js', import.meta.url).href;
const TOKEN = 'a-token-for-the-soak';

/** The built command, through all its lives. It keeps its port, its data and one log. */
export class Server {
  url;
  #child;
  #isUp = false;

  constructor(name, folder, config, fail) {
    Object.assign(this, { name, folder: join(folder, name), config, fail });
    mkdirSync(this.folder);
    writeFileSync((this.heapFile = join(this.folder, 'heap')), '');
  }

  async start() {
    if (!this.#child) process.once('exit', () => this.#child.kill('SIGKILL'));
    const file = join(this.folder, 'realmgate.json');
    const listen = { port: this.url ? Number(new URL(this.url).port) : 0 };
    writeFileSync(file, JSON.stringify({ listen, ...this.config }));
    const words = ['--expose-gc', '--import', WEIGH, MAIN, 'start', '--config', file];
    const child = (this.#child = spawn(process.execPath, words, {
      env: { ...process.env, REALMGATE_ADMIN_TOKEN: TOKEN, SOAK_HEAP_FILE: this.heapFile },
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
  }

  async #end(signal) {
    this.#isUp = false;
    if (this.#child?.kill(signal)) await once(this.#child, 'close', { signal: AbortSignal.timeout(60_000) });
    return this.#child?.exitCode;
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

  /** For each process that it has had, the `{ age, bytes }` samples of its heap. */
  lives() {
    const samples = readFileSync(this.heapFile, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return [...new Set(samples.map(({ pid }) => pid))].map((pid) => samples.filter((one) => one.pid === pid));
  }
}
