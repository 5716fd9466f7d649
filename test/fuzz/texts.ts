// Parsers of what people write and paste.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { readAnnotations } from '../../src/annotations/index.ts';
import { readConfig } from '../../src/app/index.ts';
import { readRoles } from '../../src/app/roles/roles-file.ts';
import { generateCsharp } from '../../src/csharp/index.ts';
import * as inspection from '../../src/inspection/index.ts';
import * as packets from '../../src/packets/index.ts';
import { compileRule } from '../../src/rules/index.ts';
import { readExport } from '../../src/store/export-file.ts';
import { FRAMES, SAMPLE } from '../annotations/sample.ts';
import { PACKETS } from './bytes.ts';
import { CALL_FRAMES, CALLS } from './calls.ts';
import { mutateBytes, mutateJson, textMutator } from './mutate.ts';
import { unlessRefused } from './trial.ts';

const SOURCES = readdirSync(SAMPLE, { recursive: true })
  .filter((name) => name.endsWith('.cs'))
  .sort()
  .map((name) => ({ name, path: name, text: readFileSync(join(SAMPLE, name), 'utf8') }));
const SAMPLE_FRAMES = [...FRAMES.map(([hex]) => Buffer.from(hex, 'hex')), ...PACKETS.map(({ frame }) => frame)];
const wordsOf = (value) => [...new Set(JSON.stringify(value).match(/\w+/g))];

const RULES = [
  "level > 10 && [bag, quality > 10] > 20 && {isopen, 'friend'}",
  "!(level % 3 == 0) || name != 'ann' && -level * 2 / (level - 12) <= 9223372036854775807",
  '[bag] + [bag, quality >= level || quality < 2] > {isopen, name} + 1',
  'level > 1',
];
const VOCABULARY = {
  values: { level: ({ level }) => level, name: ({ name }) => name },
  sets: { bag: { rows: ({ bag }) => bag, fields: { quality: (item) => item }, count: () => 2 } },
  functions: { isopen: (_, name) => Number(name === 'friend') },
};
const PLAYERS = [
  { level: 12, name: 'ann', bag: [1, 20] },
  { level: -(2n ** 63n), name: '', bag: [] },
];

const HEX = [
  '07 10 0a 00 00 00 00 00 // Welcome',
  '{ 0x07, 0x10, 0xa }\n"\\x07\\x10" <Buffer 07 10>',
  '00000000: 0710 0a00 0000 0000 0311 0000 0620 0100  ............. ..\n00000010: 0000 00                                  ...\n',
  '00000000  07 10 0a 00 00 00 00 00  03 11 00 00 06 20 01 00  |............. ..|\n*\n0040\n',
  '0000000 07 10 0a 00\n0000004\n',
];

const CONFIG = `listen: { host: 127.0.0.1, port: 0, names: [play.example.org] }
store: rethinkdb://user:password@db:28015/realmgate
trust_proxy: [loopback, 10.0.0.0/8]
origins: [https://play.example.org]
limits: { ticket_seconds: 15, frame_bytes: "4096" }
channels:
  - &first
    id: aurora-1
    host: Aurora
    versions: [1.10, ^2.1.0]
    protocol: { in: lines, out: feather }
    relay: yes
    rule: claims.beta == 1
  - <<: *first
    id: !!str 2
    name: |
      Channel $\${TWO}
plugins: [./chat.ts, { plugin: mail, options: { days: 3 } }]
auth: { jwt: { secret: a-secret-that-is-long-enough-for-hs256 } }
`;

const ROLES = `<?xml version="1.0" encoding="utf-8"?>
<XML>
  <!-- Who runs what. -->
  <Town><Plugin Name="game" /><Plugin Name='./a&amp;b&#46;ts' /><ConfigPath Name="./town" /></Town>
  <Lobby><Plugin Name="gateway"></Plugin></Lobby>
</XML>
`;

const EXPORT = [
  { realmgate_export: 1, schema: 1 },
  { table: 'servers', doc: { id: 'one', name: '小白', parent: null, port: 1, versions: ['1.0'] } },
  { table: 'servers', doc: { id: 'two', drain: { seconds: 0.5 } } },
  { end: 2 },
];
const linesOf = (rows) =>
  [rows]
    .flat()
    .map((row) => `${JSON.stringify(row)}\n`)
    .join('');

const TABLES = {
  'items.csv': 'id,name,note\r\n1,"Sword, long",a\r\n2,小白,"x ""y"""\r\n',
  'items.tsv': 'id\tname\n1\tSword\n',
  'items.json': '[{"id":1,"name":"Sword"},{"id":2,"name":{"en":"Axe"}}]',
};

/** A target that reads a file. Its text is changed as text, as bytes, or as the data that it stands for. */
function fileTarget(name, text, mutateData, read) {
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-fuzz-'));
  const mutateText = textMutator([text]);
  return {
    make: (random) =>
      random.pick([mutateText, mutateText, mutateData, () => mutateBytes(random, [Buffer.from(text)])])(random),
    run(content) {
      writeFileSync(join(folder, name), content);
      return read(join(folder, name));
    },
    stop: () => rmSync(folder, { recursive: true }),
  };
}

/** Whatever a catalog holds once it has been accepted, inspecting with it never throws. */
function inspectAll(catalog) {
  for (const frame of [...SAMPLE_FRAMES, ...CALL_FRAMES])
    assert.doesNotThrow(() => inspection.inspectFrame(catalog, frame));
}

export const textTargets = {
  rules: () => ({
    make: textMutator(RULES),
    run(text) {
      const rule = compileRule(text, VOCABULARY);
      for (const player of PLAYERS) {
        const [passes, why] = [unlessRefused(() => rule.test(player)), unlessRefused(() => [rule.explain(player)])];
        if (passes !== undefined && why) assert.equal(why[0] === undefined, passes);
        unlessRefused(() => rule.evaluate(player));
      }
    },
  }),

  annotations() {
    const mutators = SOURCES.map(({ text }) => textMutator([text]));
    return {
      make(random) {
        const index = random.int(SOURCES.length);
        return { index, text: mutators[index](random) };
      },
      run({ index, text }) {
        const found = readAnnotations(SOURCES.with(index, { ...SOURCES[index], text }));
        const written = JSON.stringify(packets.catalogOf(found));
        assert.doesNotThrow(() => inspectAll(packets.parseCatalog(written)), 'It made a catalog that cannot be read.');
      },
    };
  },

  hex: () => ({ make: textMutator(HEX), run: inspection.captureOfText }),

  catalogs() {
    const described = [...readAnnotations(SOURCES), ...PACKETS.map(({ packet }) => packet.description)];
    const samples = described.map((packet) => JSON.parse(JSON.stringify(packets.catalogOf([packet]))));
    const [words, mutateText] = [wordsOf(samples), textMutator(samples.map((sample) => JSON.stringify(sample)))];
    return {
      make: (random) =>
        random.chance(0.3)
          ? mutateText(random)
          : JSON.stringify({ version: 1, packets: [mutateJson(random, random.pick(samples).packets[0], words)] }),
      run: (text) => inspectAll(packets.parseCatalog(text)),
    };
  },

  'catalogs-of-calls'() {
    const samples = JSON.parse(JSON.stringify(packets.catalogOf(CALLS).calls));
    const words = wordsOf(samples);
    return {
      make: (random) =>
        JSON.stringify({ version: 1, packets: [], calls: [mutateJson(random, random.pick(samples), words)] }),
      run(text) {
        const catalog = packets.parseCatalog(text);
        inspectAll(catalog);
        assert.doesNotThrow(() => generateCsharp(catalog));
      },
    };
  },

  tables() {
    const mutators = Object.entries(TABLES).map(([name, text]) => (random) => [name, textMutator([text])(random)]);
    return {
      make: (random) => random.pick(mutators)(random),
      run: ([name, text]) => inspection.parseTable(name, text),
    };
  },

  configuration() {
    const data = parse(CONFIG, { merge: true });
    const words = wordsOf(data);
    return fileTarget(
      'realmgate.yaml',
      CONFIG,
      (random) => JSON.stringify(mutateJson(random, data, words)),
      readConfig,
    );
  },

  'plugin-lists': () =>
    fileTarget('Plugin.xml', ROLES, textMutator([ROLES, '<!DOCTYPE a [<!ENTITY b "&b;">]><![CDATA[]]>']), readRoles),

  'import-files'() {
    const mutateRows = (random) => linesOf(mutateJson(random, EXPORT, wordsOf(EXPORT)));
    return fileTarget('export.jsonl', linesOf(EXPORT), mutateRows, (path) => readExport(path, () => {}));
  },
};
