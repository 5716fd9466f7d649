// A scripted server gives the C# client and the TypeScript one the same damaged sessions, which they must read alike.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { json } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { onTestFinished } from 'vitest';
import { Client, featherChannel } from 'realmgate/client';
import * as packets from '../../src/packets/index.ts';
import { Ask } from '../calls/support.ts';
import { damagedFrames, goodFrames } from '../entities/junk.ts';
import { mutateBytes, mutateJson, split, textMutator } from '../fuzz/mutate.ts';
import { Random } from '../fuzz/random.ts';
import { csharpClient } from '../support/mono.ts';

const { darkrift, darkriftFrame, ServerSubject, t } = packets;

/** None is a transfer, so no damage can send a client to another address. */
const NOTICES = [
  { type: 'announcement', message: 'héllo\n"小"' },
  { type: 'drain', seconds: 1.5e-7, message: '' },
  { type: 'party', party: { id: 'p', leader: 'ann', members: ['ann', 'bob'] } },
  { type: 'red_points', points: { mail: 2 } },
  { type: 'closed', reason: 'kicked', message: 'Bye.' },
];
const damagedJson = textMutator(NOTICES.map((notice) => JSON.stringify(notice)));
/** C# refuses deep nesting and numbers past a double's range, where TypeScript has no limit. So here both are broken JSON. */
function noticeText(random) {
  const changed = () => JSON.stringify(mutateJson(random, random.pick(NOTICES), ['type']));
  return (random.chance(0.5) ? damagedJson(random) : changed()).replace(/\]{50,}|\d{200,}|\d[eE]\+?\d{3,}/g, '?');
}

const own = (subject, body?) => Buffer.from(darkriftFrame({ tag: 255, subject }, body));
const text = { text: t.string };
const Said = packets.definePacket({ name: 'Said', tag: 1, subject: 1, fields: text });
const FeatherSaid = packets.definePacket({ name: 'Said', header: '0101', fields: text });
const FeatherNotice = packets.definePacket({ name: 'Notice', header: 'fe01', fields: { json: t.bytes('rest') } });

/** Each gives a session's frames, of which some may be damaged inside. */
const FRAMES = {
  darkrift(random) {
    const declined = { code: 'no', message: 'Not now.' };
    const answer = random.pick([
      packets.numberCall(Ask.reply.encode({ text: 'héllo' }), 1),
      packets.encodeDecline(packets.callKeyOf(Ask.description), 1, declined),
    ]);
    const body = Buffer.from(darkrift.body(answer));
    const notice = random.chance(0.4) ? noticeText(random) : JSON.stringify(random.pick(NOTICES.slice(0, -1)));
    const frames = [...(random.chance(0.3) ? damagedFrames(random) : goodFrames)];
    for (const frame of [
      own(ServerSubject.answer, random.chance(0.5) ? mutateBytes(random, [body]) : body),
      own(ServerSubject.notice, Buffer.from(notice)),
      own(random.pick([ServerSubject.left, ServerSubject.ping])),
      Said.encode({ text: 'one' }),
    ])
      frames.splice(random.int(frames.length + 1), 0, frame);
    return [...frames, Said.encode({ text: 'two' })];
  },
  feather: (random) => [
    FeatherSaid.encode({ text: 'one' }),
    Buffer.of(0),
    FeatherNotice.encode({ json: Buffer.from(noticeText(random)).subarray(0, 60_000) }),
    FeatherSaid.encode({ text: 'long'.repeat(70) }),
  ],
};

/** Seats whoever asks. Once the client has made a call, or on Feather sent a packet, it gets the session of the seed that its channel names. */
async function scriptedServer(framing) {
  const port = createServer({ noDelay: true }, async (socket) => {
    const [ticket] = await once(
      socket.on('error', () => {}),
      'data',
    );
    socket.write('OK 1\n');
    const cutter = new packets.FrameCutter(packets[`${framing}Framing`], Infinity);
    await new Promise((resolve) => {
      const look = (frame) => (framing === 'feather' || packets.isCallFrame(frame)) && resolve();
      socket.on('data', (bytes) => cutter.push(bytes, look));
    });
    const random = new Random(parseInt(ticket));
    const whole = Buffer.concat(FRAMES[framing](random));
    const bytes = random.chance(0.3) ? mutateBytes(random, [whole]) : whole;
    for (const piece of split(random, bytes)) socket.write(piece);
    socket.end();
  });
  const lobby = createHttpServer(async (request, response) => {
    const { channel } = await json(request);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ status: 1, channel, ticket: channel, ip: '127.0.0.1', port: port.address().port }));
  });
  for (const server of [port, lobby]) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
  }
  return `http://127.0.0.1:${lobby.address().port}`;
}

const START = FeatherSaid.encode({ text: '' });
const textOr = (value) => (typeof value === 'string' ? value.toWellFormed() : null);
/** The clients word their own errors differently. */
const outcomeOf = ({ text, code, message }) => text ?? (code === 'no' ? message : code);

/** Each of these two gives a function that plays one session, and tells what the game has seen of it. */
async function csharpPlayer(url, framing) {
  const options = { framing, retrySeconds: 0, ...(framing === 'feather' && { noticeHeader: 'fe01' }) };
  const client = await csharpClient(url, options, { MONO_GC_PARAMS: 'max-heap-size=48m' });
  async function play(channel) {
    const before = { frames: client.frames.all.length, events: client.events.all.length };
    await client.ask('renew');
    await client.ask('join', { channel, resumable: false });
    const answer = await (framing === 'darkrift' ? client.ask('call', { text: '' }) : client.send(START));
    const { reason, message } = await client.next('closed');
    const events = client.events.all.slice(before.events);
    return {
      reason: textOr(reason),
      message,
      call: outcomeOf({ ...answer, message: answer.error }),
      frames: client.frames.all.slice(before.frames).map((frame) => frame.toString('hex')),
      notices: events.flatMap(({ event, type }) => (event === 'notice' ? [textOr(type)] : [])),
    };
  }
  return (channel) => Promise.race([play(channel), client.exited]);
}

const typeScriptPlayer = (url, framing) => async (channel) => {
  const protocol = framing === 'feather' ? featherChannel('fe01') : undefined;
  const client = new Client(url, { transport: 'tcp', protocol, retrySeconds: 0 });
  const [frames, notices] = [[], []];
  client.on('frame', (frame) => {
    if (protocol || darkrift.tag(frame) !== packets.SERVER_TAG) frames.push(Buffer.from(frame).toString('hex'));
  });
  client.on('notice', ({ type }) => notices.push(textOr(type)));
  const closed = new Promise((resolve) => client.on('closed', resolve));
  await client.join({ channel, resumable: false });
  const answer = protocol ? client.send(FeatherSaid, { text: '' }) : client.call(Ask, { text: '' }).catch((no) => no);
  const [{ reason, message }, call] = [await closed, outcomeOf((await answer) ?? {})];
  await client.close();
  return { reason: textOr(reason), message, call, frames, notices };
};

/** Gives the seeds on which the clients differ or C# gives no cause, and how often each reason ended a session. */
export async function playDamagedSessions(framing, count) {
  const url = await scriptedServer(framing);
  const players = [await csharpPlayer(url, framing), typeScriptPlayer(url, framing)];
  const [faults, reasons] = [[], {}];
  for (let seed = 0; seed < count; seed++) {
    const [csharp, typeScript] = await Promise.all(players.map((play) => play(String(seed))));
    const hasCause =
      csharp.reason !== 'protocol' || /cannot read\. (The frame|An entity frame|A notice)/.test(csharp.message);
    const isAlike = isDeepStrictEqual({ ...csharp, message: '' }, { ...typeScript, message: '' });
    if (!hasCause || !isAlike) faults.push({ seed, csharp, typeScript });
    reasons[csharp.reason] = (reasons[csharp.reason] ?? 0) + 1;
  }
  return { faults, reasons };
}
