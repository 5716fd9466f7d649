// Where `To` and `Jump` lead.
import { dirname, posix, resolve } from 'node:path';
import { suggest } from '../wire/index.js';
import { append } from './lists.js';
import { type CodeBlock, methodOf } from './scan.js';
import { annotationError, type AnnotationErrors, type SourceFile } from './source.js';
import type { AnnotationStep, StepOf } from './steps.js';

/** Projects written on Windows spell paths with either slash and in any letter case. */
const normalizePath = (path: string): string =>
  `/${path.replaceAll('\\', '/').replace(/^(?:\.?\/)+/, '')}`.toLowerCase();

/** Many files may name a fragment alike, so it is also listed under its file's name. */
const keyOf = (name: string, path: string): string => `${name}@${posix.basename(normalizePath(path))}`;

export class StepLinks {
  readonly #next = new Map<AnnotationStep, AnnotationStep | undefined>();
  readonly #fragments = new Map<string, StepOf<'here'>[]>();
  readonly #fragmentsByFile = new Map<string, StepOf<'here'>[]>();
  readonly #marks = new Map<CodeBlock, StepOf<'mark'>[]>();
  readonly #jumps = new Map<SourceFile, Set<string>>();

  constructor(files: AnnotationStep[][], errors: AnnotationErrors) {
    for (const steps of files) {
      const jumps = new Set(steps.flatMap((step) => ('jump' in step ? step.jump : [])));
      if (steps[0]) this.#jumps.set(steps[0].source, jumps);
      steps.forEach((step, index) => {
        this.#next.set(step, steps[index + 1]);
        if (step.kind === 'mark') append(this.#marks, methodOf(step.block), step);
        if (step.kind !== 'here') return;
        const key = keyOf(step.name, step.source.path);
        const duplicate = this.#fragmentsByFile.get(key)?.find(({ source }) => source === step.source);
        if (duplicate)
          errors.add(annotationError(step, `Here[${step.name}] is already on line ${duplicate.line} of this file.`));
        append(this.#fragments, step.name, step);
        append(this.#fragmentsByFile, key, step);
      });
    }
  }

  /** The step that follows in the file. */
  after(step: AnnotationStep): AnnotationStep | undefined {
    return this.#next.get(step);
  }

  /** The method that writes a packet or fragment. Its annotation may also stand above that method. */
  methodAt(step: StepOf<'packet' | 'here'>): CodeBlock {
    const method = methodOf(step.block);
    const first = (step.kind === 'packet' ? step.call : undefined) ?? this.after(step);
    return method.kind === 'type' && first ? methodOf(first.block) : method;
  }

  fragment(to: StepOf<'to'>): StepOf<'here'> {
    const named = this.#fragments.get(to.name) ?? [];
    const { path } = to;
    const candidates = path === undefined ? named : (this.#fragmentsByFile.get(keyOf(to.name, path)) ?? []);
    const tests: ((source: SourceFile) => boolean)[] =
      path === undefined
        ? [(source) => source === to.source, () => true]
        : [
            (source) => normalizePath(source.name) === normalizePath(path),
            (source) =>
              normalizePath(resolve(source.path)) ===
              normalizePath(resolve(dirname(to.source.path), path.replaceAll('\\', '/'))),
            (source) => normalizePath(resolve(source.path)).endsWith(normalizePath(path)),
            // The path may start above the folder that was read.
            (source) => normalizePath(path).endsWith(normalizePath(source.name)),
          ];
    for (const isMeant of tests) {
      const [here, other] = candidates.filter(({ source }) => isMeant(source));
      if (!here) continue;
      if (!other) return here;
      throw annotationError(
        to,
        `Here[${to.name}] is in both ${here.source.path} and ${other.source.path}. Give more of the path.`,
      );
    }
    const hint = named[0] ? ` There is one in ${named[0].source.path}.` : suggest(to.name, [...this.#fragments.keys()]);
    throw annotationError(to, `Found no Here[${to.name}] in ${path ?? 'the files that were read'}.${hint}`);
  }

  /** The nearest mark of that name in the same method, looking ahead first: two packets may use the same names. */
  mark(from: AnnotationStep, name: string): StepOf<'mark'> {
    const marks = this.#marks.get(methodOf(from.block)) ?? [];
    const named = marks.filter((mark) => mark.name === name);
    const mark = named.find(({ at }) => at > from.at) ?? named.at(-1);
    if (mark) return mark;
    const hint = suggest(
      name,
      marks.map((other) => other.name),
    );
    throw annotationError(from, `Jump names the mark /* ${name} */, which this method lacks.${hint}`);
  }

  /** The mark that closes a block. Nothing if `start` opens none, or no Jump leads there. */
  endOf(start: StepOf<'mark'>): AnnotationStep | undefined {
    if (!this.#jumps.get(start.source)?.has(start.name)) return undefined;
    return this.#marks
      .get(methodOf(start.block))
      ?.find(({ name, at }) => at > start.at && name === `${start.name}_END`);
  }
}
