#!/usr/bin/env node
// Sets Node up before anything else is loaded. The commands are in program.ts.
import module from 'node:module';
import { COMPILE_CACHE } from './compile-cache.js';

// Node 20's types lack `execve`.
const node: NodeJS.Process & { execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never } = process;

/**
 * From Node 23 on, a rush of joins grows V8's young generation to 128 MiB, for no gain in speed here. Only a flag at
 * start-up caps it, so the process restarts itself with Node 22's cap, unless the user has chosen one or a parent
 * holds a channel to it, which would not survive.
 */
function capYoungHeap(): void {
  const { execPath, execArgv, argv, env, platform, versions } = node;
  const isChosen = /semi[-_]space/.test(`${execArgv.join()} ${env.NODE_OPTIONS ?? ''}`);
  if (isChosen || node.send || platform === 'win32' || parseInt(versions.node) < 23) return;
  node.execve?.(execPath, [execPath, '--max-semi-space-size=16', ...execArgv, ...argv.slice(1)], env);
}

if (process.argv[2] === 'start') capYoungHeap();
const loader: typeof module & { enableCompileCache?: (folder: string) => unknown } = module;
loader.enableCompileCache?.(COMPILE_CACHE);
await import('./program.js');
