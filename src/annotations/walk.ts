// Follows a packet from its header through its fragments and variants, to every way that it can end.
import type { StepLinks } from './links.js';
import { holds } from './scan.js';
import { annotationError } from './source.js';
import type { AnnotationStep, StepOf } from './steps.js';

const MAX_ROUTES = 4096;
const MAX_STEPS = 1_000_000;
const MAX_NESTING = 64;

type VariantStep = StepOf<'variant'>;

/** What one signature is made of, in order. */
export type SignatureSteps = (StepOf<'field'> | VariantStep)[];

/** A mark to go to, and the annotation that said so. */
interface JumpTarget {
  name: string;
  from: AnnotationStep;
}

/** A range of code being read: a packet's or a fragment's method, or a marked block in one. */
interface OpenRange {
  opener: AnnotationStep;
  end: number;
  /** Where reading entered. A `pack()` ends the packet only if its block holds this point; else it is conditional. */
  entry: AnnotationStep;
  next: AnnotationStep | undefined;
  /** After a block: the marks still to go to. */
  targets?: JumpTarget[];
  /** The variant being read, if it has no Jump left: it continues here, and skips its siblings. */
  variant?: VariantStep;
}

/** The steps taken on one way through a packet, and the ranges that are still being read. */
interface WalkState {
  route: SignatureSteps;
  ranges: OpenRange[];
}

export class PacketWalk {
  readonly routes: SignatureSteps[] = [];
  readonly #start: StepOf<'packet' | 'here'>;
  readonly #links: StepLinks;
  readonly #reached: Set<AnnotationStep>;
  #steps = 0;

  constructor(start: StepOf<'packet' | 'here'>, links: StepLinks, reached: Set<AnnotationStep>) {
    this.#start = start;
    this.#links = links;
    this.#reached = reached;
    this.#follow({ route: [], ranges: start.kind === 'packet' && start.isLast ? [] : [this.#methodFrom(start)] });
  }

  #methodFrom(opener: StepOf<'packet' | 'here'>): OpenRange {
    const next = this.#links.after(opener);
    const method = this.#links.methodAt(opener);
    // Above its method, the annotation counts as the method's first line.
    const entry = holds(method, opener.at) ? opener : { ...opener, at: method.start };
    return { opener, entry, next, end: method.end };
  }

  #follow(state: WalkState): void {
    const { route, ranges } = state;
    /** The variants that branched off since the last field. */
    let passed: VariantStep[] = [];
    /** Set once a variant with a body has branched off. The fields ahead are that variant's, so they are skipped. */
    let seeksSiblingsOnly = false;

    for (let range = ranges.at(-1); range; range = ranges.at(-1)) {
      this.#limit(++this.#steps, MAX_STEPS, 'steps. Do its Jumps go round in a circle?');
      const step = range.next;
      if (!step || step.at >= range.end) {
        if (seeksSiblingsOnly) return;
        ranges.pop();
        if (range.targets) this.#jump(state, range.targets, route.findLast(isVariant), step);
        continue;
      }
      range.next = this.#links.after(step);

      if (step.kind === 'end' && holds(step.block, range.entry.at)) break;
      if (step.kind === 'packet') this.#skip(range, ({ at }) => at >= step.block.end);
      if (step.kind === 'mark') {
        const end = this.#links.endOf(step);
        if (end) range.next = end;
        else if (passed.some(({ jump }) => jump.includes(step.name))) {
          this.#skip(range, ({ kind, block }) => kind === 'end' && holds(block, step.at));
        }
      }
      if (step.kind === 'variant' && !this.#skipSibling(range, step, route)) {
        this.#branch(state, step);
        passed.push(step);
        seeksSiblingsOnly ||= !step.isLast;
        if (!step.isLast && step.jump.length === 0) {
          this.#skip(
            range,
            ({ kind, block, at }) => at >= step.block.end || (kind === 'variant' && block === step.block),
          );
        }
      }
      if (seeksSiblingsOnly) continue;
      if (step.kind === 'to') this.#enter(state, step);
      if (step.kind === 'field') {
        this.#reached.add(step);
        if (step.isDisabled) continue;
        route.push(step);
        passed = [];
        if (step.isLast) break;
      }
    }
    if (passed.length === 0) this.#limit(this.routes.push(route), MAX_ROUTES, 'signatures.');
  }

  #limit(count: number, most: number, what: string): void {
    if (count > most)
      throw annotationError(this.#start, `"${this.#start.name}" has over ${most.toLocaleString('en')} ${what}`);
  }

  #skip(range: OpenRange, isThere: (step: AnnotationStep) => boolean): void {
    while (range.next && range.next.at < range.end && !isThere(range.next)) {
      range.next = this.#links.after(range.next);
    }
  }

  /** Whether `step` is an alternative to the variant being read. If so, its fields are skipped. */
  #skipSibling(range: OpenRange, step: VariantStep, route: SignatureSteps): boolean {
    const { variant } = range;
    if (!variant) return false;
    const isNested = step.block !== variant.block && holds(variant.block, step.at);
    if (isNested) return false;
    const sharesFields = step.block === variant.block && route.at(-1) === variant;
    if (!sharesFields) this.#skip(range, ({ at }) => at >= step.block.end);
    return true;
  }

  #enter({ ranges }: WalkState, to: StepOf<'to'>): void {
    this.#reached.add(to);
    if (to.isDisabled) return;
    const here = this.#links.fragment(to);
    if (ranges.some(({ opener }) => opener === here))
      throw annotationError(to, `The fragment ${to.name} includes itself.`);
    this.#limit(ranges.push(this.#methodFrom(here)), MAX_NESTING, 'levels of fragments.');
  }

  #branch({ route, ranges }: WalkState, variant: VariantStep): void {
    this.#reached.add(variant);
    const state = {
      route: [...route, variant],
      ranges: variant.isLast ? [] : ranges.map((each) => ({ ...each })),
    };
    this.#limit(state.route.filter(isVariant).length, MAX_NESTING, 'levels of variants. Does a Jump lead back?');
    this.#jump(state, targetsOf(variant), variant, this.#links.after(variant));
    this.#follow(state);
  }

  /** Goes to the first of `targets`. With none left, `variant` continues from `otherwise`. */
  #jump(
    { ranges }: WalkState,
    targets: JumpTarget[],
    variant: VariantStep | undefined,
    otherwise: AnnotationStep | undefined,
  ): void {
    const [target, ...later] = targets;
    if (!target) {
      const range = ranges.at(-1);
      if (range) Object.assign(range, { next: otherwise, entry: otherwise ?? range.entry, variant });
      return;
    }
    const mark = this.#links.mark(target.from, target.name);
    const next = this.#links.after(mark);
    const end = this.#links.endOf(mark);
    if (end) {
      ranges.push({ opener: mark, entry: mark, next, end: end.at, targets: [...targetsOf(mark), ...later] });
      return;
    }
    if (later[0]?.from === target.from)
      throw annotationError(mark, `This block is never closed by /* ${mark.name}_END */.`);
    const isLeft = ({ targets, opener, end }: OpenRange): boolean =>
      !!targets && (mark.at < opener.at || mark.at >= end);
    ranges.length = ranges.findLastIndex((range) => !isLeft(range)) + 1;
    const range = ranges.at(-1);
    if (range) Object.assign(range, { next, entry: mark, variant: undefined });
  }
}

export const isVariant = (step: AnnotationStep): step is VariantStep => step.kind === 'variant';
const targetsOf = (from: StepOf<'variant' | 'mark'>): JumpTarget[] => from.jump.map((name) => ({ name, from }));
