import { readdirSync, readFileSync } from 'node:fs';

function hasRunningThread(pid) {
  try {
    const statusOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/status`, 'utf8');
    return readdirSync(`/proc/${pid}/task`).some((thread) => /^State:\s+[RSD]/m.test(statusOf(thread)));
  } catch {
    // It has ended, or this system has no /proc.
    return false;
  }
}

/** Pauses a child. Its threads stop one by one, and on a busy machine the last could still answer a request. */
export function freeze(child) {
  if (child.kill('SIGSTOP')) while (hasRunningThread(child.pid));
}
