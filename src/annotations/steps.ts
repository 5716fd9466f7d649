// Pairs each annotation with the call that it describes.
import { type Annotation, annotationIn, type FieldNote, type PacketNote } from './annotation.js';
import type { Code } from './code.js';
import { type Call, methodOf, type Position, scan } from './scan.js';
import { fault, type Faults } from './source.js';

export type Step = Position &
  (
    | (PacketNote & { call?: Call })
    /** An implied field is a call with no comment in a chain that has some. It writes bytes all the same. */
    | (FieldNote & { call?: Call; isImplied?: boolean })
    | Exclude<Annotation, PacketNote | FieldNote>
    | { kind: 'end' }
  );
export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

const isHeader = ({ name }: Call): boolean => /^setdelim/i.test(name);
const isEnd = ({ name }: Call): boolean => /^(?:pack|nextpacket)$/i.test(name);
const positionOf = ({ source, line, at, block }: Position): Position => ({ source, line, at, block });

/** Whether an annotation that takes no call has already said what this one writes. */
function covers(step: Step | undefined, { name }: Call): boolean {
  if (step?.kind === 'to') return /^writefragment$/i.test(name);
  if (step?.kind === 'variant') return /^write(?:subcate|byte)$/i.test(name);
  return step?.kind === 'field' && /^write/i.test(name);
}

/** A call's argument on one line. */
export const argumentOf = (call: Call): string => call.argument.replace(/[\s§]+/g, ' ').trim();

/** The steps of a file, in the order of its text. */
export function stepsOf(code: Code, faults: Faults): Step[] {
  const steps: Step[] = [];
  const annotatedChains = new Set<number>();
  const chainsWithHeader = new Set<number>();
  const bareCalls: Call[] = [];
  let waiting: StepOf<'packet' | 'field'> | undefined;
  /** The last annotation, if no call has come since. */
  let last: Step | undefined;

  const giveUp = (): void => {
    const needed = waiting?.kind === 'packet' ? 'setDelimeter call' : 'write call. Without one it needs NoCodeSign[…]';
    if (waiting && !waiting.isDisabled) faults.add(fault(waiting, `This annotation is followed by no ${needed}.`));
    waiting = undefined;
  };

  for (const token of scan(code)) {
    if (waiting && token.at >= methodOf(waiting.block).end) giveUp();
    if (token.kind === 'comment') {
      const annotation = faults.attempt(() => annotationIn(token));
      if (!annotation) continue;
      const step: Step = { ...positionOf(token), ...annotation };
      steps.push(step);
      if (step.kind === 'mark' || step.kind === 'here') continue;
      giveUp();
      if (step.kind === 'packet' || (step.kind === 'field' && step.sign === undefined)) waiting = step;
      last = step;
      continue;
    }
    if (isEnd(token) || isHeader(token) !== (waiting?.kind === 'packet')) giveUp();
    const isCovered = covers(last, token);
    if (isHeader(token)) chainsWithHeader.add(token.chain);
    if (waiting || isCovered) annotatedChains.add(token.chain);
    if (waiting) waiting.call = token;
    else if (!isCovered) bareCalls.push(token);
    waiting = undefined;
    last = undefined;
  }
  giveUp();

  for (const call of bareCalls) {
    const isAnnotated = annotatedChains.has(call.chain);
    if (isEnd(call) || isHeader(call)) {
      // A chain with a header and no annotations is another packet, which is skipped whole.
      if (isAnnotated || !chainsWithHeader.has(call.chain)) steps.push({ ...positionOf(call), kind: 'end' });
    } else if (isAnnotated) {
      const name = /padding/i.test(call.name) ? 'Padding' : argumentOf(call) || call.name;
      steps.push({ ...positionOf(call), kind: 'field', name, notes: {}, call, isImplied: true });
    }
  }
  return steps.sort((a, b) => a.at - b.at);
}
