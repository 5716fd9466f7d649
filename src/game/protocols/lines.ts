import { decodeGbk, linesFraming } from '../../packets/index.js';
import type { Protocol } from './protocol.js';

/** Lines of GBK text, which plain ASCII also is. */
export const linesProtocol = (): Protocol => ({
  framing: linesFraming,
  line: (frame) => decodeGbk(frame).replace(/\r?\n$/, ''),
});
