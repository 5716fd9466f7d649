// Follows a packet from its header through its fragments and variants, to every way that it can end.
import type { Links } from './links.js';
import { holds } from './scan.js';
import { fault } from './source.js';
import type { Step, StepOf } from './steps.js';

const MAX_ROUTES = 4096;
const MAX_STEPS = 1_000_000;
const MAX_NESTING = 64;

type Variant = StepOf<'variant'>;

/** What one signature is made of, in order. */
export type Route = (StepOf<'field'> | Variant)[];

/** A mark to go to, and the annotation that said so. */
interface Target {
  name: string;
  from: Step;
}

/** A stretch being read: a packet's or a fragment's method, or a marked block in one. */
interface Stretch {
  opener: Step;
  end: number;
  /** Where reading entered. A `pack()` ends the packet only if its block holds this point; else it is conditional. */
  entry: Step;
  next: Step | undefined;
  /** After a block: the marks still to go to. */
  targets?: Target[];
  /** The variant that runs on here with no Jump to guide it, past its siblings. */
  variant?: Variant;
}

/** One way through a packet. */
interface Trail {
  route: Route;
  stretches: Stretch[];
}

export class Walk {
  readonly routes: Route[] = [];
  readonly #start: StepOf<'packet' | 'here'>;
  readonly #links: Links;
  readonly #reached: Set<Step>;
  #steps = 0;

  constructor(start: StepOf<'packet' | 'here'>, links: Links, reached: Set<Step>) {
    this.#start = start;
    this.#links = links;
    this.#reached = reached;
    this.#follow({ route: [], stretches: start.kind === 'packet' && start.isLast ? [] : [this.#methodFrom(start)] });
  }

  #methodFrom(opener: StepOf<'packet' | 'here'>): Stretch {
    const next = this.#links.after(opener);
    const method = this.#links.methodAt(opener);
    // Above its method, the annotation counts as the method's first line.
    const entry = holds(method, opener.at) ? opener : { ...opener, at: method.start };
    return { opener, entry, next, end: method.end };
  }

  #follow(trail: Trail): void {
    const { route, stretches } = trail;
    /** The variants that branched off since the last field. */
    let passed: Variant[] = [];
    /** Once a variant with a body has branched off, the fields ahead are its own: only its siblings remain to be found. */
    let isSpent = false;

    for (let stretch = stretches.at(-1); stretch; stretch = stretches.at(-1)) {
      this.#limit(++this.#steps, MAX_STEPS, 'steps. Do its Jumps go round in a circle?');
      const step = stretch.next;
      if (!step || step.at >= stretch.end) {
        if (isSpent) return;
        stretches.pop();
        if (stretch.targets) this.#jump(trail, stretch.targets, route.findLast(isVariant), step);
        continue;
      }
      stretch.next = this.#links.after(step);

      if (step.kind === 'end' && holds(step.block, stretch.entry.at)) break;
      if (step.kind === 'packet') this.#skip(stretch, ({ at }) => at >= step.block.end);
      if (step.kind === 'mark') {
        const end = this.#links.endOf(step);
        if (end) stretch.next = end;
        else if (passed.some(({ jump }) => jump.includes(step.name))) {
          this.#skip(stretch, ({ kind, block }) => kind === 'end' && holds(block, step.at));
        }
      }
      if (step.kind === 'variant' && !this.#skipSibling(stretch, step, route)) {
        this.#branch(trail, step);
        passed.push(step);
        isSpent ||= !step.isLast;
        if (!step.isLast && step.jump.length === 0) {
          this.#skip(
            stretch,
            ({ kind, block, at }) => at >= step.block.end || (kind === 'variant' && block === step.block),
          );
        }
      }
      if (isSpent) continue;
      if (step.kind === 'to') this.#enter(trail, step);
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
    if (count > most) throw fault(this.#start, `"${this.#start.name}" has over ${most.toLocaleString('en')} ${what}`);
  }

  #skip(stretch: Stretch, isThere: (step: Step) => boolean): void {
    while (stretch.next && stretch.next.at < stretch.end && !isThere(stretch.next)) {
      stretch.next = this.#links.after(stretch.next);
    }
  }

  /** Whether `step` is an alternative to the variant being read. If so, its fields are skipped. */
  #skipSibling(stretch: Stretch, step: Variant, route: Route): boolean {
    const { variant } = stretch;
    if (!variant) return false;
    const isNested = step.block !== variant.block && holds(variant.block, step.at);
    if (isNested) return false;
    const sharesFields = step.block === variant.block && route.at(-1) === variant;
    if (!sharesFields) this.#skip(stretch, ({ at }) => at >= step.block.end);
    return true;
  }

  #enter({ stretches }: Trail, to: StepOf<'to'>): void {
    this.#reached.add(to);
    if (to.isDisabled) return;
    const here = this.#links.fragment(to);
    if (stretches.some(({ opener }) => opener === here)) throw fault(to, `The fragment ${to.name} includes itself.`);
    this.#limit(stretches.push(this.#methodFrom(here)), MAX_NESTING, 'levels of fragments.');
  }

  #branch({ route, stretches }: Trail, variant: Variant): void {
    this.#reached.add(variant);
    const trail = {
      route: [...route, variant],
      stretches: variant.isLast ? [] : stretches.map((each) => ({ ...each })),
    };
    this.#limit(trail.route.filter(isVariant).length, MAX_NESTING, 'levels of variants. Does a Jump lead back?');
    this.#jump(trail, targetsOf(variant), variant, this.#links.after(variant));
    this.#follow(trail);
  }

  /** Goes to the first of `targets`. With none left, `variant` runs on from `otherwise`. */
  #jump({ stretches }: Trail, targets: Target[], variant: Variant | undefined, otherwise: Step | undefined): void {
    const [target, ...later] = targets;
    if (!target) {
      const stretch = stretches.at(-1);
      if (stretch) Object.assign(stretch, { next: otherwise, entry: otherwise ?? stretch.entry, variant });
      return;
    }
    const mark = this.#links.mark(target.from, target.name);
    const next = this.#links.after(mark);
    const end = this.#links.endOf(mark);
    if (end) {
      stretches.push({ opener: mark, entry: mark, next, end: end.at, targets: [...targetsOf(mark), ...later] });
      return;
    }
    if (later[0]?.from === target.from) throw fault(mark, `This block is never closed by /* ${mark.name}_END */.`);
    const isLeft = ({ targets, opener, end }: Stretch): boolean => !!targets && (mark.at < opener.at || mark.at >= end);
    stretches.length = stretches.findLastIndex((stretch) => !isLeft(stretch)) + 1;
    const stretch = stretches.at(-1);
    if (stretch) Object.assign(stretch, { next, entry: mark, variant: undefined });
  }
}

export const isVariant = (step: Step): step is Variant => step.kind === 'variant';
const targetsOf = (from: StepOf<'variant' | 'mark'>): Target[] => from.jump.map((name) => ({ name, from }));
