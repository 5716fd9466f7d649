import { destination, pino, type Logger } from 'pino';
import pretty from 'pino-pretty';

/** Readable lines on a terminal, and JSON anywhere else. */
export function createLogger(level: string): Logger {
  const readable = () =>
    pretty({ sync: true, singleLine: true, ignore: 'pid,hostname', translateTime: 'SYS:HH:MM:ss' });
  const redact = ['token', 'ticket', 'password', '*.token', '*.ticket', '*.password'];
  return pino({ level, redact }, process.stdout.isTTY ? readable() : destination({ sync: true }));
}
