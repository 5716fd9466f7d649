import type { Catalog } from '../packets/index.js';
import type { Capture } from './capture.js';
import { EntityFrames, type LinkedFrame } from './entities.js';
import { inspectFrame } from './inspect.js';
import type { Inspection } from './inspection.js';

/** Inspects a capture's frames in any order, also the entity frames, which build on earlier ones. */
export class CaptureInspector {
  readonly #capture: Capture;
  readonly #catalog: Catalog;
  readonly #entities = new EntityFrames('capture');
  /** The entity frames among the first `#scanned`, by index. */
  readonly #linked = new Map<number, LinkedFrame>();
  #scanned = 0;

  constructor(capture: Capture, catalog: Catalog) {
    this.#capture = capture;
    this.#catalog = catalog;
  }

  inspect(index: number): Inspection {
    const capture = this.#capture;
    for (; capture.framing === 'darkrift' && this.#scanned <= index; this.#scanned++) {
      const linked = this.#entities.add(capture.frame(this.#scanned));
      if (linked) this.#linked.set(this.#scanned, linked);
    }
    const linked = this.#linked.get(index);
    return linked ? this.#entities.inspect(linked) : inspectFrame(this.#catalog, capture.frame(index), capture.framing);
  }
}
