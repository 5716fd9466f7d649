import { pino, type Logger } from 'pino';

const REDACTED = ['token', 'ticket', 'password', '*.token', '*.ticket', '*.password'];

const LOG_LINE = /^\{"level":\d+,"time":\d+,"pid":/;

type Write = (text: string) => void;

export const loggerTo = (level: string, write: Write): Logger => pino({ level, redact: REDACTED }, { write });

/** Prints the log's JSON lines, as they are or `readable`. Any other line, such as a plugin's own, stays as it is. */
export async function logWriter(print: Write, readable: boolean): Promise<Write> {
  if (!readable) return print;
  const { prettyFactory } = await import('pino-pretty');
  const format = prettyFactory({
    singleLine: true,
    ignore: 'pid,hostname,err',
    translateTime: 'SYS:HH:MM:ss',
    colorize: process.stdout.isTTY && process.stdout.hasColors(),
  });
  return (line) => {
    const entry = entryOf(line);
    if (!entry) return print(line);
    const { err, by } = entry;
    // Whoever typed a command on this terminal has it right above.
    if (by === 'terminal' && process.stdin.isTTY && process.stdout.isTTY) return;
    const cause = typeof err === 'string' ? err : (err?.stack ?? JSON.stringify(err));
    print(format(line) + (err ? `${cause.replace(/^/gm, '    ')}\n` : ''));
  };
}

function entryOf(line: string): { err?: { stack?: string } | string | null; by?: unknown } | undefined {
  try {
    return LOG_LINE.test(line) ? (JSON.parse(line) as object) : undefined;
  } catch {
    // A worker was killed in the middle of it.
    return undefined;
  }
}
