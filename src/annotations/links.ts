// Where `To` and `Jump` lead.
import { dirname, posix, resolve } from 'node:path';
import { suggest } from '../wire/index.js';
import { append } from './lists.js';
import { type Block, methodOf } from './scan.js';
import { fault, type Faults, type Source } from './source.js';
import type { Step, StepOf } from './steps.js';

/** Projects written on Windows spell paths with either slash and in any letter case. */
const plain = (path: string): string => `/${path.replaceAll('\\', '/').replace(/^(?:\.?\/)+/, '')}`.toLowerCase();

/** Many files may name a fragment alike, so it is also listed under its file's name. */
const keyOf = (name: string, path: string): string => `${name}@${posix.basename(plain(path))}`;

export class Links {
  readonly #next = new Map<Step, Step | undefined>();
  readonly #fragments = new Map<string, StepOf<'here'>[]>();
  readonly #fragmentsByFile = new Map<string, StepOf<'here'>[]>();
  readonly #marks = new Map<Block, StepOf<'mark'>[]>();
  readonly #jumps = new Map<Source, Set<string>>();

  constructor(files: Step[][], faults: Faults) {
    for (const steps of files) {
      const jumps = new Set(steps.flatMap((step) => ('jump' in step ? step.jump : [])));
      if (steps[0]) this.#jumps.set(steps[0].source, jumps);
      steps.forEach((step, index) => {
        this.#next.set(step, steps[index + 1]);
        if (step.kind === 'mark') append(this.#marks, methodOf(step.block), step);
        if (step.kind !== 'here') return;
        const key = keyOf(step.name, step.source.path);
        const twin = this.#fragmentsByFile.get(key)?.find(({ source }) => source === step.source);
        if (twin) faults.add(fault(step, `Here[${step.name}] is already on line ${twin.line} of this file.`));
        append(this.#fragments, step.name, step);
        append(this.#fragmentsByFile, key, step);
      });
    }
  }

  /** The step that follows in the file. */
  after(step: Step): Step | undefined {
    return this.#next.get(step);
  }

  /** The method that a packet or fragment fills. Its annotation may also stand above that method. */
  methodAt(step: StepOf<'packet' | 'here'>): Block {
    const method = methodOf(step.block);
    const first = (step.kind === 'packet' ? step.call : undefined) ?? this.after(step);
    return method.kind === 'type' && first ? methodOf(first.block) : method;
  }

  fragment(to: StepOf<'to'>): StepOf<'here'> {
    const named = this.#fragments.get(to.name) ?? [];
    const { path } = to;
    const candidates = path === undefined ? named : (this.#fragmentsByFile.get(keyOf(to.name, path)) ?? []);
    const tests: ((source: Source) => boolean)[] =
      path === undefined
        ? [(source) => source === to.source, () => true]
        : [
            (source) => plain(source.name) === plain(path),
            (source) =>
              plain(resolve(source.path)) === plain(resolve(dirname(to.source.path), path.replaceAll('\\', '/'))),
            (source) => plain(resolve(source.path)).endsWith(plain(path)),
            // The path may start above the folder that was read.
            (source) => plain(path).endsWith(plain(source.name)),
          ];
    for (const isMeant of tests) {
      const [here, rival] = candidates.filter(({ source }) => isMeant(source));
      if (!here) continue;
      if (!rival) return here;
      throw fault(
        to,
        `Here[${to.name}] is in both ${here.source.path} and ${rival.source.path}. Give more of the path.`,
      );
    }
    const hint = named[0] ? ` There is one in ${named[0].source.path}.` : suggest(to.name, [...this.#fragments.keys()]);
    throw fault(to, `Found no Here[${to.name}] in ${path ?? 'the files that were read'}.${hint}`);
  }

  /** The nearest mark of that name in the same method, looking ahead first: two packets may use the same names. */
  mark(from: Step, name: string): StepOf<'mark'> {
    const marks = this.#marks.get(methodOf(from.block)) ?? [];
    const named = marks.filter((mark) => mark.name === name);
    const mark = named.find(({ at }) => at > from.at) ?? named.at(-1);
    if (mark) return mark;
    const hint = suggest(
      name,
      marks.map((other) => other.name),
    );
    throw fault(from, `Jump names the mark /* ${name} */, which this method lacks.${hint}`);
  }

  /** The mark that closes a block. Nothing if `start` opens none, or no Jump leads there. */
  endOf(start: StepOf<'mark'>): Step | undefined {
    if (!this.#jumps.get(start.source)?.has(start.name)) return undefined;
    return this.#marks
      .get(methodOf(start.block))
      ?.find(({ name, at }) => at > start.at && name === `${start.name}_END`);
  }
}
