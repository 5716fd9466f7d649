import type { ComponentChild } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/wire/index.js';
import { codeOf } from '../admin-api.js';
import { closeDialog, openDialog } from './dialog.js';
import { showFailure, toast } from './server.js';

type Value = string | number | boolean | string[] | null;

export interface Field {
  /** Its name in the operation's input. */
  name: string;
  label: string;
  /** A `list` has one entry a line. Left out, it is a line of text. */
  kind?: 'number' | 'list' | 'paragraph' | 'code' | 'check';
  /** It takes one of these values, each shown with its text. */
  choices?: Record<string, string>;
  value?: Value;
  hint?: string;
  required?: boolean;
}

export interface FormSpec {
  title: string;
  /** What will happen. */
  text?: ComponentChild;
  fields?: Field[];
  verb: string;
  /** It cannot be undone. */
  isFinal?: boolean;
  /** Gets what is filled in, and what differs from how the form opened, with null for what was emptied. */
  submit: (filled: Record<string, Value>, edited: Record<string, Value>) => Promise<Result>;
}

/** What to tell the operator. A `warning` stays until it is dismissed, and a `secret` is shown in a dialog, to be copied. */
type Result = string | { warning: string } | { title: string; text: string; secret: string };

function tell(result: Result): void {
  if (typeof result === 'string') return void (toast.value = { text: result });
  if ('warning' in result) return void (toast.value = { text: result.warning, isBad: true });
  const content = (
    <div class="stack">
      <p>{result.text}</p>
      <input
        class="mono"
        readOnly
        aria-label="Secret"
        value={result.secret}
        onFocus={(event) => event.currentTarget.select()}
      />
      <button onClick={closeDialog}>Done</button>
    </div>
  );
  openDialog({ title: result.title, content });
}

function valueOf({ name, kind }: Field, form: FormData): Value {
  const entry = form.get(name);
  if (kind === 'check') return entry !== null;
  const text = typeof entry === 'string' ? entry.trim() : '';
  if (!text) return null;
  if (kind === 'list') return text.split(/\s*[\n,]\s*/).filter(Boolean);
  return kind === 'number' ? Number(text) : text;
}

/** A refusal's reasons by field. The server writes them as `name: reason; name[0]: reason`. '' is the whole form. */
function faultsOf(error: unknown, fields: Field[]): Map<string, string> {
  const has = (wanted: string) => fields.some(({ name }) => name === wanted);
  if (codeOf(error) === 'rule' && has('rule')) return new Map([['rule', messageOf(error)]]);
  const faults = new Map<string, string>();
  for (const part of messageOf(error).split(/; (?=[\w[\]]+: )/)) {
    const [, name = '', reason = ''] = /^(\w+)(?:\[\d+\])?: (.*)/s.exec(part) ?? [];
    if (has(name)) faults.set(name, reason);
    else faults.set('', [faults.get(''), part].filter(Boolean).join('; '));
  }
  return faults;
}

function Input({ field, fault }: { field: Field; fault: string | undefined }) {
  const { name, label, kind, choices, value, hint, required } = field;
  const id = `field-${name}`;
  const common = { id, name, required, 'aria-invalid': fault !== undefined, 'aria-describedby': `${id}-note` };
  const defaultValue = Array.isArray(value) ? value.join('\n') : String(value ?? '');
  const isCode = kind === 'code' || kind === 'list';
  return (
    <div class={kind === 'check' ? 'field check' : 'field'}>
      <label for={id}>{label}</label>
      {kind === 'check' && <input {...common} type="checkbox" defaultChecked={value === true} />}
      {kind === 'number' && <input {...common} type="number" min={0} defaultValue={defaultValue} />}
      {choices && (
        <select {...common}>
          {Object.entries(choices).map(([choice, text]) => (
            <option value={choice}>{text}</option>
          ))}
        </select>
      )}
      {kind === undefined && !choices && (
        <input {...common} type="text" autocomplete="off" defaultValue={defaultValue} />
      )}
      {(isCode || kind === 'paragraph') && (
        <textarea {...common} class={isCode ? 'mono' : ''} spellcheck={!isCode} rows={2} defaultValue={defaultValue} />
      )}
      <p id={`${id}-note`} class={fault ? 'note fault bad' : 'note faint'}>
        {fault ?? hint}
      </p>
    </div>
  );
}

function Form({ text, fields = [], verb, isFinal, submit }: FormSpec) {
  const [faults, setFaults] = useState(new Map<string, string>());
  const [isBusy, setBusy] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [faults]);

  async function send(data: FormData): Promise<void> {
    const entries = fields.map((field) => ({ field, value: valueOf(field, data) }));
    const pick = (test: (value: Value, field: Field) => boolean) =>
      Object.fromEntries(entries.flatMap(({ field, value }) => (test(value, field) ? [[field.name, value]] : [])));
    const isEdited = (value: Value, field: Field) => JSON.stringify(value) !== JSON.stringify(field.value ?? null);
    setBusy(true);
    try {
      const result = await submit(
        pick((value) => value !== null),
        pick(isEdited),
      );
      if (form.current) closeDialog();
      tell(result);
    } catch (error) {
      // It may have been closed while it waited.
      if (!form.current) showFailure(error);
      setFaults(faultsOf(error, fields));
      setBusy(false);
    }
  }

  return (
    <form
      ref={form}
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) void send(new FormData(event.currentTarget));
      }}
    >
      {text && <p>{text}</p>}
      {fields.map((field) => (
        <Input key={field.name} field={field} fault={faults.get(field.name)} />
      ))}
      <p class="fault bad" role="alert">
        {faults.get('')}
      </p>
      <div class="bar end">
        <button type="button" onClick={closeDialog}>
          Cancel
        </button>
        <button class={isFinal ? 'primary final' : 'primary'} aria-busy={isBusy}>
          {verb}
        </button>
      </div>
    </form>
  );
}

/** Asks before it acts, and stays open with the reason if the server refuses. */
export const ask = (spec: FormSpec): void => openDialog({ title: spec.title, content: <Form {...spec} /> });
