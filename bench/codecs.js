// Times encode and decode against protobufjs and msgpackr.
import { deepStrictEqual } from 'node:assert';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import { definePacket, t } from 'realmgate/packets';

const PROTO = `syntax = "proto3";
  message Entity { uint32 id = 1; float x = 2; float y = 3; float z = 4; uint32 facing = 5; uint32 health = 6; }
  message World { uint32 tick = 1; repeated Entity entities = 2; }
  message Chat { uint32 from = 1; string name = 2; string text = 3; }
  enum State { idle = 0; walk = 1; run = 2; }
  message Hero { uint32 id = 1; sint32 hp = 2; float x = 3; float y = 4; float facing = 5; State state = 6; optional uint32 target = 7; }
  message Crowd { repeated Hero heroes = 1; }
  message Bag { map<uint32, uint32> items = 1; }`;

const entityFields = { id: t.u32, x: t.f32, y: t.f32, z: t.f32, facing: t.u8, health: t.u16 };
const STATES = ['idle', 'walk', 'run'];
const heroFields = {
  id: t.varuint,
  hp: t.varint,
  x: t.quantized(0.25),
  y: t.quantized(0.25),
  facing: t.angle,
  state: t.enum(STATES),
  target: t.optional(t.varuint),
};
const FIELDS = {
  Hero: heroFields,
  Crowd: { heroes: t.array(t.struct(heroFields), t.varuint) },
  Bag: { items: t.map(t.varuint, t.varuint) },
  Entity: entityFields,
  World: { tick: t.u32, entities: t.array(t.struct(entityFields)) },
  Chat: { from: t.u32, name: t.string, text: t.string },
};

const entity = (n) => ({
  id: 1000 + n * 37,
  x: n + 0.5,
  y: n * 3 + 0.25,
  z: -n - 0.75,
  facing: 1 + (n % 8),
  health: 900 + n,
});
const world = (n) => ({ tick: n + 1, entities: Array.from({ length: 100 }, (_, index) => entity(n + index)) });
const hero = (n) => ({
  id: 1000 + n * 37,
  hp: 90 - n * 7,
  x: n * 9 + 0.5,
  y: -n - 0.25,
  facing: ((1 + (n % 3)) * Math.PI) / 4,
  state: STATES[1 + (n % 2)],
  ...(n % 2 && { target: n }),
});
const crowd = (n) => ({ heroes: Array.from({ length: 100 }, (_, index) => hero(n + index)) });
const bag = (n) => ({ items: new Map(Array.from({ length: 20 }, (_, slot) => [5000 + slot * 97, n + slot + 1])) });
// Through JSON, so that the text is flat in memory, as text from a socket or a database is.
const chat = (name, text) => (n) => JSON.parse(JSON.stringify({ from: n + 1, name: name + n, text: text + n }));

/** Every 64 MB of buffers sets off a full collection. A shorter round would hold one or none, by luck. */
const LONG_ROUND = 150_000;

const CASES = [
  ['small numeric', 'Entity', entity],
  ['100 entities', 'World', world],
  ['compact types', 'Hero', hero],
  ['100 of compact types', 'Crowd', crowd],
  ['map of 20', 'Bag', bag],
  ['short text', 'Chat', chat('Aria', 'good game ')],
  ['chat line', 'Chat', chat('Aria', 'Anyone up for the north gate raid? We need two healers and a tank, level ')],
  ['Chinese chat line', 'Chat', chat('云舟', '今晚八点北门集合，还缺两个治疗和一个坦克，等级 ')],
  ['2 KB of text', 'Chat', chat('Herald', 'The realm closes at dawn for maintenance. '.repeat(48)), LONG_ROUND],
];
const VALUES = 16;

/** Each peer in its fastest ordinary set-up: generated code for protobufjs, shared records for msgpackr. */
function codecsOf(require, message) {
  const type = require('protobufjs').parse(PROTO).root.lookupType(message);
  const packr = new (require('msgpackr').Packr)({ structures: [] });
  return {
    realmgate: definePacket({ name: message, tag: 1, subject: 1, fields: FIELDS[message] }),
    protobufjs: { encode: (value) => type.encode(value).finish(), decode: (bytes) => type.decode(bytes) },
    msgpackr: { encode: (value) => packr.pack(value), decode: (bytes) => packr.unpack(bytes) },
  };
}

/** A value as protobufjs takes it, with enums as numbers and maps as objects. That conversion is not timed. */
const forProtobuf = (value) =>
  JSON.parse(JSON.stringify(value, (key, part) => (key === 'state' ? STATES.indexOf(part) : plain(key, part))));

/** For comparing values as JSON. The libraries keep an angle to different precisions. */
const plain = (key, part) =>
  part instanceof Map ? Object.fromEntries(part) : key === 'facing' ? Math.fround(part) : part;
const comparable = (value) => JSON.parse(JSON.stringify(value, plain));

/** Gives nanoseconds of CPU time a call. Each gets a loop of its own, and results are kept so that none is skipped. */
function timerOf(call, inputs) {
  const source = `for (let i = 0; i < count; i++) kept[i % ${VALUES}] = call(inputs[i % ${VALUES}]);`;
  const loop = compileFunction(source, ['call', 'inputs', 'kept', 'count']);
  const kept = [];
  return (count) => {
    const before = process.cpuUsage();
    loop(call, inputs, kept, count);
    const { user, system } = process.cpuUsage(before);
    return ((user + system) * 1000) / count;
  };
}

/** The median time of each, in rounds that take turns. */
function race(timers, rounds, roundMs, leastCalls) {
  const runs = Object.entries(timers).map(([name, time]) => {
    let count = leastCalls;
    while (time(count) * count < roundMs * 1e6) count *= 2;
    return { name, time, count, times: [] };
  });
  for (let round = 0; round < rounds; round++) for (const run of runs) run.times.push(run.time(run.count));
  return Object.fromEntries(runs.map(({ name, times }) => [name, times.sort((a, b) => a - b)[rounds >> 1]]));
}

/** One row a case and direction: nanoseconds a call, and the faster peer's time over Realmgate's as `lead`. */
export function benchCodecs(peersFolder, { rounds = 9, roundMs = 20 } = {}) {
  const require = createRequire(resolve(peersFolder, 'package.json'));
  return CASES.flatMap(([name, message, make, leastCalls = 100]) => {
    const values = Array.from({ length: VALUES }, (_, n) => make(n));
    const timers = { encode: {}, decode: {} };
    for (const [library, { encode, decode }] of Object.entries(codecsOf(require, message))) {
      const inputs = library === 'protobufjs' ? values.map(forProtobuf) : values;
      const frames = inputs.map((value) => Buffer.from(encode(value)));
      deepStrictEqual(comparable(frames.map((frame) => decode(frame))), comparable(values));
      timers.encode[library] = timerOf(encode, inputs);
      timers.decode[library] = timerOf(decode, frames);
    }
    return Object.entries(timers).map(([direction, entrants]) => {
      const times = race(entrants, rounds, roundMs, leastCalls);
      return { case: name, direction, ...times, lead: Math.min(times.protobufjs, times.msgpackr) / times.realmgate };
    });
  });
}
