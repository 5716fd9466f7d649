import type { PacketDescription } from '../packets/index.js';
import { codeOf } from './code.js';
import { Headers } from './headers.js';
import { Links } from './links.js';
import { signatureOf } from './signature.js';
import { fault, Faults, type Source } from './source.js';
import { type Step, stepsOf } from './steps.js';
import { isVariant, Walk } from './walk.js';

/**
 * The packets that annotated builder code describes, in the order of the sources. Pass the files that hold headers and
 * fragments too. Throws one `annotation` error that lists each fault with its file and line.
 */
export function readAnnotations(sources: readonly Source[]): PacketDescription[] {
  const faults = new Faults();
  for (const source of sources) {
    // Read as UTF-8, such a file would seem to have no annotations.
    if (source.text.includes('J\0S\0'))
      faults.add(fault({ source, line: 1 }, 'This file is UTF-16. Save it as UTF-8.'));
  }
  faults.throwIfAny();
  if (!sources.some(({ text }) => /\/\*[\s*]*JS/i.test(text))) return [];
  const codes = sources.map(codeOf);
  const files = codes.map((code) => (code.comments.size > 0 ? stepsOf(code, faults) : []));
  const links = new Links(files, faults);
  // Each stage stops on its own faults, which the next would only report again in other words.
  faults.throwIfAny();

  const headers = new Headers(codes);
  const reached = new Set<Step>();
  const packets: PacketDescription[] = [];
  const steps = files.flat();
  for (const start of steps) {
    if (start.kind !== 'packet' && start.kind !== 'here') continue;
    faults.attempt(() => {
      // Fragments and disabled packets are walked too: their fields belong to something.
      const routes = new Walk(start, links, reached).routes;
      if (start.kind === 'here' || start.isDisabled || !start.call) return;
      const header = headers.of(start.call);
      const enabled = routes.filter((route) => !route.some((step) => isVariant(step) && step.isDisabled));
      const source = { file: start.source.name, line: start.line };
      const signatures = enabled.map(signatureOf);
      if (signatures.length > 0) packets.push({ name: start.name, framing: 'feather', header, source, signatures });
    });
  }
  faults.throwIfAny();

  for (const step of steps) {
    const isPartOfBody = step.kind === 'to' || step.kind === 'variant' || (step.kind === 'field' && !step.isImplied);
    if (isPartOfBody && !step.isDisabled && !reached.has(step)) {
      faults.add(
        fault(step, 'No packet reaches this annotation. It needs a JS_D or a Here before it, or a Jump to its block.'),
      );
    }
  }
  faults.throwIfAny();
  return packets;
}
