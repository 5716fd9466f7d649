import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { RealmgateError } from '../wire/index.js';
import { askAdmin, targetOf, withTargetFlags, type TargetFlags } from './admin-requests.js';

const LOOK_MS = 100;
/** A look that meets a worker as it stops fails, but not many in a row do. */
const MOST_FAILED_LOOKS = 20;

const status = z.object({ state: z.string(), replaced: z.number(), workers: z.number(), error: z.string().nullable() });

function secondsOf(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a number of seconds.');
}

export function restartCommand(): Command {
  return withTargetFlags(new Command('restart'))
    .description(
      "Replace a running server's workers one at a time, with the code and the configuration as they are now",
    )
    .option('--seconds <seconds>', 'how long rooms get to finish (default: 300)', secondsOf)
    .action(async ({ seconds, ...flags }: TargetFlags & { seconds?: number }) => {
      const target = await targetOf(flags);
      let now = await askAdmin(target, '/admin/restart', status, { seconds });
      for (let failures = 0; now.state === 'running';) {
        await sleep(LOOK_MS);
        const { replaced } = now;
        try {
          [now, failures] = [await askAdmin(target, '/admin/restart', status), 0];
        } catch (error) {
          if (++failures > MOST_FAILED_LOOKS) throw error;
        }
        if (now.replaced > replaced) console.log(`Replaced ${now.replaced} of ${now.workers} workers.`);
      }
      if (now.state !== 'done')
        throw new RealmgateError('unavailable', `The restart has failed: ${now.error ?? 'Realmgate was stopped.'}`);
      console.log('The old workers have stopped.');
    });
}
