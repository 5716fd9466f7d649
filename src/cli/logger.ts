import { pino, type Logger } from 'pino';

const REDACTED = ['token', 'ticket', 'password', '*.token', '*.ticket', '*.password'];

/** Readable lines on a terminal, and JSON anywhere else. */
export async function createLogger(level: string, print: (text: string) => void, readable: boolean): Promise<Logger> {
  const options = { level, redact: REDACTED };
  if (!readable) return pino(options, { write: print });
  const { prettyFactory } = await import('pino-pretty');
  const format = prettyFactory({
    singleLine: true,
    ignore: 'pid,hostname,err',
    translateTime: 'SYS:HH:MM:ss',
    colorize: process.stdout.isTTY && process.stdout.hasColors(),
  });
  function write(line: string) {
    const { err, by } = JSON.parse(line) as { err?: { stack?: string } | string | null; by?: unknown };
    // Whoever typed a command on this terminal has it right above.
    if (by === 'terminal' && process.stdin.isTTY && process.stdout.isTTY) return;
    const cause = typeof err === 'string' ? err : (err?.stack ?? JSON.stringify(err));
    print(format(line) + (err ? `${cause.replace(/^/gm, '    ')}\n` : ''));
  }
  return pino(options, { write });
}
