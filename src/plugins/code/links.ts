import { existsSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';

const real = realpathSync('.') + sep;
const { PWD = '' } = process.env;
const typed = existsSync(PWD) && realpathSync(PWD) + sep === real ? PWD : real;

/**
 * A path in the working folder, as the shell entered that. After `cd current`, Node knows only the release that the link
 * led to, and a reload would never see the next one.
 */
export const throughLinks = (path: string): string =>
  (path + sep).startsWith(real) && typed !== real ? join(typed, path.slice(real.length)) : path;
