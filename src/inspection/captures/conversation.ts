// What every kind of capture is read into, before it is cut into frames.

export type Side = 'client' | 'server';

export const CAPTURE_FRAMINGS = ['feather', 'darkrift', 'lines'] as const;
export type CaptureFraming = (typeof CAPTURE_FRAMINGS)[number];

/** Some bytes of one side's stream. */
export interface Piece {
  bytes: Uint8Array;
  /** Left out if the capture does not tell. */
  from?: Side;
  /** Seconds since the capture began. */
  time?: number;
  /** How many bytes the capture lacks before these. It is `NaN` if that is not known. */
  missing?: number;
}

/** One connection's traffic. */
export interface Conversation {
  /** Each side's pieces in the order of its stream, and both sides' in the order of time. */
  pieces(): Iterable<Piece>;
  /** Whether its pieces say who sent them. */
  hasSides: boolean;
  /** Set for one from a pcap file. */
  tcp?: TcpSummary;
  /** Set for frames that the inspector saved. They have been deciphered. */
  framings?: Partial<Record<Side | 'unknown', CaptureFraming>>;
}

export interface TcpSummary {
  /** Each side's address and port. */
  client: string;
  server: string;
  /** The capture began after the connection did, so which side is the server is a guess. */
  isGuessed: boolean;
  time: number;
  /** The bytes that were captured, with any that were sent twice. */
  bytes: number;
}

export interface CaptureFile {
  conversations: Conversation[];
  /** Why the file could be read only in part. */
  problem?: string;
}

/** A connection in a line. */
export const describeTcp = ({ client, server, isGuessed, time, bytes }: TcpSummary): string =>
  `${client} to ${server}${isGuessed ? ' (sides guessed)' : ''}, ${bytes.toLocaleString('en')} bytes from ${time.toFixed(3)} s`;

export const otherSide = (side: Side): Side => (side === 'client' ? 'server' : 'client');

export const conversationOf = (pieces: Piece[]): Conversation => ({
  hasSides: pieces.some(({ from }) => from),
  pieces: () => pieces,
});
