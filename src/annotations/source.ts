import { RealmgateError } from '../wire/index.js';

/** A C# or TypeScript file. It is only ever read as text. */
export interface SourceFile {
  /** Where it is, as errors name it. */
  path: string;
  /** Its path within the project, as the catalog records it. */
  name: string;
  text: string;
}

/** A line of a source. */
export interface SourceLine {
  source: SourceFile;
  line: number;
}

/** `file:line`, which editors and terminals turn into a link. */
const placeText = ({ source, line }: SourceLine): string => `${source.path}:${line}`;

/** The error for a bad annotation at that place. */
export const annotationError = (place: SourceLine, message: string): RealmgateError =>
  new RealmgateError('annotation', `${placeText(place)}: ${message}`);

/** Gathers errors, so that one run reports them all. */
export class AnnotationErrors {
  readonly #messages = new Set<string>();

  add(error: RealmgateError): void {
    this.#messages.add(error.message);
  }

  /** The result of `work`, or nothing if it throws an error, which is then gathered. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof RealmgateError)) throw error;
      this.add(error);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.#messages.size > 0) throw new RealmgateError('annotation', [...this.#messages].join('\n'));
  }
}
