import { connect } from 'node:net';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { authority } from '../net/index.js';

export type ProbeResult = 'accepted' | 'refused' | 'unreachable';

/** How long a server of 1.x or 2.x gets to connect us by itself before we take it for a later one, and ask. */
const OLD_SERVER_MS = 300;

const parsed = (text: string): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
};

const response = z.tuple(
  [
    z.literal('authenticate_response'),
    z.preprocess((body) => (typeof body === 'string' ? parsed(body) : body), z.object({ status: z.unknown() })),
  ],
  z.unknown(),
);

/** Whether something listens there. */
export function probeTcp(host: string, port: number, signal: AbortSignal): Promise<ProbeResult> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, signal }, () => {
      resolve('accepted');
      socket.destroy();
    });
    socket.on('error', () => resolve('unreachable'));
  });
}

/**
 * Asks a ConnectServer game server whether it takes a version. No one Socket.IO client reaches servers from 1.x to 4.x,
 * but over a WebSocket they differ only in who opens the namespace, so this speaks those few packets itself.
 */
export function probeVersion(
  host: string,
  port: number,
  version: string | undefined,
  signal: AbortSignal,
): Promise<ProbeResult> {
  return new Promise((resolve) => {
    const url = `ws://${authority(host, port)}/socket.io/?EIO=4&transport=websocket`;
    const socket = new WebSocket(url, { maxPayload: 1024 * 1024, perMessageDeflate: false });
    let asking: NodeJS.Timeout | undefined;
    signal.addEventListener('abort', () => socket.terminate());
    socket.on('error', () => socket.terminate());
    socket.on('close', () => {
      clearTimeout(asking);
      resolve('unreachable');
    });
    socket.on('message', (data: Buffer) => {
      const text = data.toString();
      // Only 4.5 and later name `maxPayload`.
      if (text.startsWith('0'))
        asking ??= setTimeout(() => socket.send('40'), text.includes('maxPayload') ? 0 : OLD_SERVER_MS);
      if (text.startsWith('40')) {
        clearTimeout(asking);
        socket.send(`42${JSON.stringify(['authenticate_client_version', { version }])}`);
      }
      if (text.startsWith('41') || text.startsWith('44')) socket.terminate();
      const [, answer] = (text.startsWith('42') && response.safeParse(parsed(text.slice(2))).data) || [];
      if (!answer) return;
      resolve([1, '1', true].some((yes) => yes === answer.status) ? 'accepted' : 'refused');
      socket.close();
    });
  });
}
