import { consoleOperations, createRealmgate, type Realmgate } from '../app/index.js';
import { Commands, Operations } from '../plugins/index.js';
import { banner, channelsOf } from './banner.js';
import { enterDevMode } from './dev-mode.js';
import type { Launch } from './launch.js';
import type { Server, ServerDeps } from './serve.js';
import { catchUncaught } from './uncaught.js';

export const runCommand = async (gate: Realmgate, line: string): Promise<string> =>
  (await gate.use(Operations).run(consoleOperations.runCommand, { line }, 'terminal')).output;

export const commandNames = (gate: Realmgate): string[] => [
  ...new Set(gate.each(Commands).flatMap((commands) => commands.list().map(({ name }) => name))),
];

/** A Realmgate in this very process. */
export function oneProcess(launch: Launch, { log, over, dev, onStopRequest }: ServerDeps): Server {
  const { config, roles, role, id } = launch;
  const gate = createRealmgate(config, { roles, role, id, logger: log });
  gate.on('stopRequest', onStopRequest);
  return {
    crashed: catchUncaught(gate, log, over),
    async start() {
      await gate.start();
      if (dev) enterDevMode(gate, launch, dev, log);
      return banner(gate, channelsOf(gate), process.stderr.isTTY);
    },
    runCommand: (line) => runCommand(gate, line),
    commandNames: () => commandNames(gate),
    stop: () => gate.stop(),
  };
}
