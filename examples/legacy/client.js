// Stands in for the game's own client: node client.js [port]. Type "login demo demo", then "/train".
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { decodeGbk, encodeGbk, featherFraming, FrameCutter } from 'realmgate/packets';

function keystream() {
  const key = Buffer.from('feather');
  let at = 0;
  return (bytes) => bytes.map((byte) => byte ^ key[at++ % key.length]);
}

function show(bytes) {
  const frame = Buffer.from(bytes);
  if (frame[1] === 0x20) console.log(decodeGbk(frame.subarray(2, -1)));
  else console.log(`${decodeGbk(frame.subarray(5, -1))}, level ${frame.readUInt16LE(3)}`);
}

const [encrypt, decrypt] = [keystream(), keystream()];
const cutter = new FrameCutter(featherFraming, 65_536);
const socket = connect(Number(process.argv[2] ?? 4502), '127.0.0.1');
socket.on('data', (bytes) => cutter.push(decrypt(bytes), show));
socket.on('error', ({ message }) => console.error(message));
socket.on('close', () => process.exit());
createInterface(process.stdin).on('line', (line) => socket.write(encrypt(encodeGbk(`${line}\r\n`))));
