const FLAG = '--max-semi-space-size';

/**
 * From Node 23 on, a rush of joins grows V8's young generation to 128 MiB, for no gain in speed here. Only a flag at
 * start-up caps it, so the process takes its own place with Node 22's cap, unless the user has chosen one or a parent
 * holds a channel to it, which would not survive.
 */
export function capYoungHeap(): void {
  const { execPath, execArgv, argv, env, platform, versions } = process;
  const isChosen = /semi[-_]space/.test(`${execArgv.join()} ${env.NODE_OPTIONS ?? ''}`);
  if (isChosen || process.send || platform === 'win32' || parseInt(versions.node) < 23) return;
  if (!('execve' in process) || typeof process.execve !== 'function') return;
  Reflect.apply(process.execve, process, [execPath, [execPath, `${FLAG}=16`, ...execArgv, ...argv.slice(1)], env]);
}
