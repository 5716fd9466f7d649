import { ConnectionWrapper } from 'realmgate';

const KEY = Buffer.from('feather');

/** A repeating XOR key that carries on from one chunk to the next. Put your game's own cipher here. */
function keystream(): (bytes: Uint8Array) => Uint8Array {
  let at = 0;
  return (bytes) => Uint8Array.from(bytes, (byte) => byte ^ KEY.readUInt8(at++ % KEY.length));
}

export class Cipher extends ConnectionWrapper {
  readonly #decrypt = keystream();
  readonly #encrypt = keystream();

  override receive(bytes: Uint8Array): void {
    super.receive(this.#decrypt(bytes));
  }

  override write(bytes: Uint8Array): void {
    super.write(this.#encrypt(bytes));
  }
}
