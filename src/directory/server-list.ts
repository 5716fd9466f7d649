import type { ChannelRow } from './rows.js';

const compare = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);
export const byHostAndName = (a: ChannelRow, b: ChannelRow): number =>
  compare(a.parent, b.parent) || compare(a.name, b.name) || compare(a.id, b.id);

/** An object's members, to follow others. */
const moreMembers = (columns: object = {}) => JSON.stringify(columns).slice(1, -1).replace(/^"/, ',"');

/** The server list as JSON. All but the counts and the gateway's name is encoded once, so an answer is cheap. */
export class ServerListText {
  readonly #entries: { id: string; head: string; ip: string | null; middle: string; tail: string }[];
  /** Equal for two lists that differ in their counts at most. */
  readonly outline: string;

  constructor(channels: ChannelRow[]) {
    const sorted = channels.toSorted(byHostAndName);
    this.#entries = sorted.map(({ id, parent, ip, port, max_connections, name, columns }, index) => {
      const opening = sorted[index - 1]?.parent === parent ? '' : `${JSON.stringify(parent)}:[`;
      const closing = sorted[index + 1]?.parent === parent ? '' : ']';
      return {
        id,
        head: `${index ? ',' : ''}${opening}{"id":${JSON.stringify(id)},"ip":`,
        ip: ip === null ? null : JSON.stringify(ip),
        middle: `,"port":${port},"connections":`,
        tail: `,"max_connections":${max_connections},"name":${JSON.stringify(name)}${moreMembers(columns)}}${closing}`,
      };
    });
    this.outline = this.write('', () => 0);
  }

  write(gatewayName: string, countOf: (id: string) => number): string {
    const name = JSON.stringify(gatewayName);
    const entries = this.#entries.map(
      ({ id, head, ip, middle, tail }) => `${head}${ip ?? name}${middle}${countOf(id)}${tail}`,
    );
    return `{${entries.join('')}}`;
  }
}
