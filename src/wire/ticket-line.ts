// What opens a session by TCP or by WebSocket. TCP ends each of these with a line feed, and a WebSocket sends each as
// one text message.
import { refuse, type Refusal, type RefusalReason, type Seated } from './lobby.js';

/** The longest ticket line, and the longest first line of its answer. */
export const TICKET_LINE_BYTES = 128;

export const NO_TICKET_LINE = refuse('request', 'The first line is no ticket.');

/** `received` is there to resume. */
export interface TicketLine {
  ticket: string;
  received?: number;
}

const withCount = (text: string, received: number | undefined) =>
  received === undefined ? text : `${text} ${received}`;
const countIn = (digits: string | undefined) => (digits === undefined ? undefined : Number(digits));

export const writeTicketLine = ({ ticket, received }: TicketLine): string => withCount(ticket, received);

export function readTicketLine(line: string): TicketLine | undefined {
  const [, ticket, received] = /^(\S+)(?: +(\d{1,15}))?$/.exec(line.trim()) ?? [];
  return ticket === undefined ? undefined : { ticket, received: countIn(received) };
}

/** `OK <session> [received]`, or `NO <reason>`. A refusal that has `closed` gives it as a second line of JSON. */
export function writeTicketAnswer(answer: Seated | Refusal): string {
  if (answer.status === 1) return withCount(`OK ${answer.session}`, answer.received);
  return `NO ${answer.reason}${answer.closed ? `\n${JSON.stringify(answer.closed)}` : ''}`;
}

/** Gives nothing for text that is no answer. */
export function readTicketAnswer(text: string): Seated | Refusal | undefined {
  const [first = '', second = ''] = text.split('\n');
  const [, session, received, reason] = /^(?:OK (\d{1,15})(?: (\d{1,15}))?|NO (\w+))$/.exec(first.trim()) ?? [];
  if (session !== undefined) return { status: 1, session: Number(session), received: countIn(received) };
  if (reason === undefined) return undefined;
  const refusal = refuse(reason as RefusalReason, `The channel turned the ticket down (${reason}).`);
  try {
    return { ...refusal, closed: JSON.parse(second) as Refusal['closed'] };
  } catch {
    return refusal;
  }
}
