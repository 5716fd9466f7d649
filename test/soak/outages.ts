/** A client gives up on a server that it cannot reach after between this and 30 s. */
const CLIENT_PATIENCE_MS = 25_000;

/** The kills, stops and pauses so far. Neither a reload nor a rolling restart is one, so those excuse nothing. */
export class Outages {
  #all = [];

  /** `down` are the rows of `/admin/processes` that it ends, or pauses for longer than a lease. */
  begin(down, now = performance.now()) {
    this.#all.push({ down, from: now, to: Infinity });
  }

  end(now = performance.now()) {
    for (const outage of this.#all) outage.to = Math.min(outage.to, now);
  }

  /**
   * A transfer may fail only where a seated player would be put out too. This says why, or gives nothing. `needsPort`
   * is the port of a gateway that the new session cannot outlast.
   */
  excuseFor({ channel, since, needsPort }, now = performance.now()) {
    const owns = ({ id, channels }) => channels.includes(channel) || channel.split('.')[1] === id;
    const carries = ({ addresses }) => addresses.some((address) => address.endsWith(`:${needsPort}`));
    for (const { down, from, to } of this.#all) {
      const overlap = Math.min(to, now) - Math.max(from, since);
      if (overlap >= 0 && down.some(owns)) return 'its destination went down';
      if (overlap >= 0 && down.some(carries)) return 'not resumable, and its gateway went down';
      if (overlap >= CLIENT_PATIENCE_MS) return 'a long outage';
    }
  }
}
