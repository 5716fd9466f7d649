import { type Decipher, Legend, usesTable } from '../../src/inspection/index.js';
import { type Catalog, catalogOf, type Description, descriptionsIn } from '../../src/packets/index.js';
import { counted } from './dom.js';
import type { Reference } from './read-file.js';

/** Two descriptions with the same key are versions of one thing. */
const keyOf = (one: Description): string =>
  JSON.stringify([
    one.name,
    'header' in one ? one.header : 'tag' in one ? [one.tag, one.subject, 'reply' in one] : one.type,
  ]);

/** The catalogs, tables and modules that are loaded, by name. Where two say the same thing, the later one counts. */
export class References {
  readonly #byName = new Map<string, Reference>();
  /** What the page came with, or got from the server. Any of the user's files count for more. */
  readonly #builtIn = new Map<string, Reference>();
  catalog = catalogOf([]);
  decipher: Decipher | undefined;

  add(name: string, reference: Reference, isBuiltIn = false): void {
    const references = isBuiltIn ? this.#builtIn : this.#byName;
    references.delete(name);
    references.set(name, reference);
    this.#update(reference);
  }

  remove(name: string): void {
    const reference = this.#byName.get(name);
    this.#byName.delete(name);
    if (reference) this.#update(reference);
  }

  makeLegend(): Legend {
    const legend = new Legend();
    for (const [name, reference] of this.#all()) {
      if (reference.kind === 'table') legend.addTable(name, reference.table);
      if (reference.kind === 'functions') legend.addFunctions(reference.module);
    }
    return legend;
  }

  /** A line about each, for the strip at the top of the page. */
  describe(): { name: string; text: string; isBuiltIn: boolean }[] {
    const hasCatalog = descriptionsIn(this.catalog).length > 0;
    return this.#all().map(([name, reference], index) => {
      const line = (about?: string) => ({
        name,
        text: about ? `${name}: ${about}` : name,
        isBuiltIn: index < this.#builtIn.size,
      });
      if (reference.kind === 'catalog') return line(countsOf(reference.catalog));
      if (reference.kind === 'decipher' && reference.decipher !== this.decipher) return line('not in use');
      if (reference.kind !== 'table') return line();
      const isUnused = hasCatalog && !usesTable(this.catalog, name);
      return line(
        counted(reference.table.size, 'row') + (isUnused ? ', but no field looks up a table of this name' : ''),
      );
    });
  }

  get hasCatalog(): boolean {
    return this.#all().some(([, { kind }]) => kind === 'catalog');
  }

  #all(): [string, Reference][] {
    return [...this.#builtIn, ...this.#byName];
  }

  #update({ kind }: Reference): void {
    const newestFirst = this.#all()
      .map(([, reference]) => reference)
      .reverse();
    this.decipher = newestFirst.find((one) => one.kind === 'decipher')?.decipher;
    if (kind !== 'catalog') return;
    const known = new Set<string>();
    this.catalog = catalogOf(
      newestFirst.flatMap((one) => {
        const fresh =
          one.kind === 'catalog' ? descriptionsIn(one.catalog).filter((each) => !known.has(keyOf(each))) : [];
        for (const each of fresh) known.add(keyOf(each));
        return fresh;
      }),
    );
  }
}

function countsOf({ packets, calls, entities }: Catalog): string {
  const counts = [
    counted(packets.length, 'packet'),
    calls && counted(calls.length, 'call'),
    entities && counted(entities.length, 'entity type'),
  ];
  return new Intl.ListFormat('en-GB').format(counts.flatMap((count) => count ?? []));
}
