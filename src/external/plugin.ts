import { isIP } from 'node:net';
import { Admission, NO_SEATS, FULL, UNAVAILABLE, wrongVersion, type SeatProvider } from '../admission/index.js';
import { Directory, type ChannelRow } from '../directory/index.js';
import { throttledLog, type Module, type Plugin } from '../plugins/index.js';
import { refuse } from '../wire/index.js';
import { Checker } from './checker.js';
import { probeTcp, probeVersion } from './probes.js';

const BUSY = refuse('limit', "This channel's server is being asked too often. Try again shortly.");

const FAULTS = {
  address: "An external channel's ip is not an IP address or a host name",
  tcp: "An external channel's server takes no connection",
  version: `An external channel's server did not answer the version check. If it does not speak Socket.IO, it needs check: "tcp"`,
};

/** Anything more, such as `a@b` or `a/b`, would make a URL lead somewhere else than the row says. */
const isHost = (ip: string) => isIP(ip) !== 0 || /^[\w.-]+$/.test(ip);
const serverOf = ({ ip, port, check }: ChannelRow) => `${ip ?? ''} ${port} ${check ?? 'version'}`;

/** The provider for other people's servers. It has no seats to give, and only advises: clients can go there directly. */
const external: Module = ({ use, log }) => {
  const checkers = new Map<string, Checker>();
  const warn = throttledLog(log);

  /** A client is told only that the channel is unavailable, so the log says why. */
  function unavailable({ id, ip, port }: ChannelRow, fault: keyof typeof FAULTS) {
    warn({ channel: id, ip, port }, FAULTS[fault]);
    return UNAVAILABLE;
  }

  const reserve: SeatProvider['reserve'] = async (channel, application) => {
    const { ip, port, check, connections, max_connections } = channel;
    const { version } = application.request;
    if (ip === null || !isHost(ip)) return unavailable(channel, 'address');
    const refusal = await use(Admission).runChecks(channel, application);
    if (refusal) return refusal;
    if (connections >= max_connections) return FULL;

    const checker = checkers.get(serverOf(channel)) ?? new Checker();
    checkers.set(serverOf(channel), checker);
    const result = await (check === 'tcp'
      ? checker.check('', (signal) => probeTcp(ip, port, signal))
      : checker.check(version ?? '', (signal) => probeVersion(ip, port, version, signal)));
    if (result === 'accepted') return { status: 1 };
    if (result === 'refused') return wrongVersion(use(Directory), { ...channel, versions: null }, version);
    return result ? unavailable(channel, check ?? 'version') : BUSY;
  };

  function forgetRemoved(): void {
    const servers = new Set(use(Directory).channels().map(serverOf));
    for (const [server, checker] of checkers) if (!servers.has(server) && checkers.delete(server)) checker.stop();
  }

  return {
    init() {
      use(Admission).setProvider('external', { ...NO_SEATS, reserve });
      use(Directory).onChange((change) => change === 'rows' && checkers.size > 0 && forgetRemoved());
    },
    shut: () => checkers.forEach((checker) => checker.stop()),
  };
};

export const externalPlugin: Plugin = { name: 'external', modules: [external] };
