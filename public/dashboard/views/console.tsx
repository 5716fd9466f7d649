import { useLayoutEffect, useRef } from 'preact/hooks';
import { messageOf } from '../../../src/wire/index.js';
import { change, type Answer } from '../server.js';
import { SharedState } from '../shared-state.js';

interface Entry {
  line: string;
  output?: string;
  hasFailed?: boolean;
}

const MOST_KEPT = 200;

// These outlast a visit to another view.
const entries = new SharedState<Entry[]>([]);
const draft = new SharedState('');

/** Forgets what was typed and answered, which may hold secrets. */
export function clearConsole(): void {
  [entries.value, draft.value] = [[], ''];
}

async function run(line: string): Promise<void> {
  const entry: Entry = { line };
  entries.value = [...entries.value.slice(1 - MOST_KEPT), entry];
  const result = await change<Answer<'runCommand'>>('POST admin/commands', { line }).then(
    ({ output }) => ({ output: output || 'Done.' }),
    (error: unknown) => ({ output: messageOf(error), hasFailed: true }),
  );
  entries.value = entries.value.map((one) => (one === entry ? { line, ...result } : one));
}

export function Console() {
  const [shown, text] = [entries.use(), draft.use()];
  const log = useRef<HTMLDivElement>(null);
  /** How many lines back the arrow keys have gone, and what was being typed before they did. */
  const recall = useRef({ back: 0, typed: '' });
  useLayoutEffect(() => log.current?.scrollTo(0, log.current.scrollHeight), [shown]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const typed = recall.current.back === 0 ? text : recall.current.typed;
    const back = Math.max(0, Math.min(recall.current.back + step, shown.length));
    recall.current = { back, typed };
    draft.value = shown[shown.length - back]?.line ?? typed;
  }

  return (
    <>
      <div ref={log} class="console panel" role="log" aria-label="Output" tabIndex={0}>
        {shown.length === 0 && (
          <p class="faint">
            <code>help</code> lists the commands. Each runs at once, with no question asked.
          </p>
        )}
        {shown.map(({ line, output, hasFailed }) => (
          <>
            <p class="mono faint">&gt; {line}</p>
            <pre class={hasFailed ? 'bad' : ''}>{output ?? '…'}</pre>
          </>
        ))}
      </div>
      <form
        class="bar prompt"
        onSubmit={(event) => {
          event.preventDefault();
          if (text.trim()) void run(text);
          draft.value = '';
          recall.current.back = 0;
        }}
      >
        <input
          class="mono"
          aria-label="Command"
          placeholder="help"
          autocapitalize="off"
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={({ currentTarget }) => (draft.value = currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <button class="primary">Run</button>
      </form>
    </>
  );
}
