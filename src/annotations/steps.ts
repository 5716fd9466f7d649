// Pairs each annotation with the call that it describes.
import { type Annotation, annotationIn, type FieldNote, type PacketNote } from './annotation.js';
import type { StrippedSource } from './strip.js';
import { type BuilderCall, methodOf, type CodePosition, scan } from './scan.js';
import { annotationError, type AnnotationErrors } from './source.js';

export type AnnotationStep = CodePosition &
  (
    | (PacketNote & { call?: BuilderCall })
    /** An implied field is a call with no comment in a chain that has some. It writes bytes all the same. */
    | (FieldNote & { call?: BuilderCall; isImplied?: boolean })
    | Exclude<Annotation, PacketNote | FieldNote>
    | { kind: 'end' }
  );
export type StepOf<Kind extends AnnotationStep['kind']> = Extract<AnnotationStep, { kind: Kind }>;

const isHeader = ({ name }: BuilderCall): boolean => /^setdelim/i.test(name);
const isEnd = ({ name }: BuilderCall): boolean => /^(?:pack|nextpacket)$/i.test(name);
const positionOf = ({ source, line, at, block }: CodePosition): CodePosition => ({ source, line, at, block });

/** Whether `step`, an annotation that is not paired with a call, already describes what this call writes. */
function describesCall(step: AnnotationStep | undefined, { name }: BuilderCall): boolean {
  if (step?.kind === 'to') return /^writefragment$/i.test(name);
  if (step?.kind === 'variant') return /^write(?:subcate|byte)$/i.test(name);
  return step?.kind === 'field' && /^write/i.test(name);
}

/** A call's argument on one line. */
export const argumentOf = (call: BuilderCall): string => call.argument.replace(/[\s§]+/g, ' ').trim();

/** The steps of a file, in the order of its text. */
export function stepsOf(code: StrippedSource, errors: AnnotationErrors): AnnotationStep[] {
  const steps: AnnotationStep[] = [];
  const annotatedChains = new Set<number>();
  const chainsWithHeader = new Set<number>();
  const bareCalls: BuilderCall[] = [];
  let waiting: StepOf<'packet' | 'field'> | undefined;
  /** The last annotation, if no call has come since. */
  let last: AnnotationStep | undefined;

  const stopWaiting = (): void => {
    const needed = waiting?.kind === 'packet' ? 'setDelimeter call' : 'write call. Without one it needs NoCodeSign[…]';
    if (waiting && !waiting.isDisabled)
      errors.add(annotationError(waiting, `This annotation is followed by no ${needed}.`));
    waiting = undefined;
  };

  for (const token of scan(code)) {
    if (waiting && token.at >= methodOf(waiting.block).end) stopWaiting();
    if (token.kind === 'comment') {
      const annotation = errors.attempt(() => annotationIn(token));
      if (!annotation) continue;
      const step: AnnotationStep = { ...positionOf(token), ...annotation };
      steps.push(step);
      if (step.kind === 'mark' || step.kind === 'here') continue;
      stopWaiting();
      if (step.kind === 'packet' || (step.kind === 'field' && step.sign === undefined)) waiting = step;
      last = step;
      continue;
    }
    if (isEnd(token) || isHeader(token) !== (waiting?.kind === 'packet')) stopWaiting();
    const isCovered = describesCall(last, token);
    if (isHeader(token)) chainsWithHeader.add(token.chain);
    if (waiting || isCovered) annotatedChains.add(token.chain);
    if (waiting) waiting.call = token;
    else if (!isCovered) bareCalls.push(token);
    waiting = undefined;
    last = undefined;
  }
  stopWaiting();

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
