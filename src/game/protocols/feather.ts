import { definePacket, featherFraming, t } from '../../packets/index.js';
import type { ProtocolFactory } from './protocol.js';

/** Feather frames name no recipient, so all of them go to the server. */
export const featherProtocol: ProtocolFactory = ({ notice_header: header }) => {
  if (header === undefined) return { framing: featherFraming };
  const Notice = definePacket({ name: 'Notice', header, fields: { json: t.bytes('rest') } });
  return { framing: featherFraming, notice: (notice) => Notice.encode({ json: Buffer.from(JSON.stringify(notice)) }) };
};
