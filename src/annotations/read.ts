import type { PacketDescription } from '../packets/index.js';
import { stripSource } from './strip.js';
import { HeaderConstants } from './headers.js';
import { StepLinks } from './links.js';
import { signatureOf } from './signature.js';
import { annotationError, AnnotationErrors, type SourceFile } from './source.js';
import { type AnnotationStep, stepsOf } from './steps.js';
import { isVariant, PacketWalk } from './walk.js';

/**
 * The packets that annotated builder code describes, in the order of the sources. Pass the files that hold headers and
 * fragments too. Throws one `annotation` error that lists each mistake with its file and line.
 */
export function readAnnotations(sources: readonly SourceFile[]): PacketDescription[] {
  const errors = new AnnotationErrors();
  if (!sources.some(({ text }) => /\/\*[\s*]*JS/i.test(text))) return [];
  const codes = sources.map(stripSource);
  const files = codes.map((code) => (code.comments.size > 0 ? stepsOf(code, errors) : []));
  const links = new StepLinks(files, errors);
  // Each stage stops on its own errors, which the next would only report again in other words.
  errors.throwIfAny();

  const headers = new HeaderConstants(codes);
  const reached = new Set<AnnotationStep>();
  const packets: PacketDescription[] = [];
  const steps = files.flat();
  for (const start of steps) {
    if (start.kind !== 'packet' && start.kind !== 'here') continue;
    errors.attempt(() => {
      // Fragments and disabled packets are walked too, so that their fields count as reached.
      const routes = new PacketWalk(start, links, reached).routes;
      if (start.kind === 'here' || start.isDisabled || !start.call) return;
      const header = headers.of(start.call);
      const enabled = routes.filter((route) => !route.some((step) => isVariant(step) && step.isDisabled));
      const source = { file: start.source.name, line: start.line };
      const signatures = enabled.map(signatureOf);
      if (signatures.length > 0) packets.push({ name: start.name, framing: 'feather', header, source, signatures });
    });
  }
  errors.throwIfAny();

  for (const step of steps) {
    const isPartOfBody = step.kind === 'to' || step.kind === 'variant' || (step.kind === 'field' && !step.isImplied);
    if (isPartOfBody && !step.isDisabled && !reached.has(step)) {
      errors.add(
        annotationError(
          step,
          'No packet reaches this annotation. It needs a JS_D or a Here before it, or a Jump to its block.',
        ),
      );
    }
  }
  errors.throwIfAny();
  return packets;
}
