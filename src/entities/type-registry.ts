import type { Session } from '../game/index.js';
import { packetError, requireEntityType, type EntityType } from '../packets/index.js';
import type { Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { EntityLayout } from './layout.js';

export type Filter = (entity: object, session: Session) => boolean;

/** An entity type through all its declarations. Its number is what stays the same. */
export interface RegisteredType {
  layout: EntityLayout;
  readonly filters: Set<Filter>;
  /** The declarations of the plugins that are running, oldest first. */
  readonly declarations: Set<{ layout: EntityLayout; plugin: string }>;
}

/** The entity types of this process. Each plugin has its own copy of a declaration, and the newest counts. */
export class TypeRegistry {
  readonly #byNumber = new Map<number, RegisteredType>();
  readonly #onNewLayout: (type: RegisteredType, layout: EntityLayout) => void;

  constructor(onNewLayout: (type: RegisteredType, layout: EntityLayout) => void) {
    this.#onNewLayout = onNewLayout;
  }

  /** The declaration takes effect with its plugin's code, so staged code that never runs changes no entity. */
  declare(scope: Scope, declared: EntityType): RegisteredType {
    requireEntityType(declared);
    const layout = new EntityLayout(declared);
    const type = this.#byNumber.get(layout.number) ?? { layout, filters: new Set(), declarations: new Set() };
    this.#byNumber.set(layout.number, type);
    const declaration = { layout, plugin: scope.plugin };
    scope.register(() => {
      const rival = [...type.declarations].find((other) => other.layout.name !== layout.name);
      if (rival) {
        const both = `${layout.name} of "${scope.plugin}" and ${rival.layout.name} of "${rival.plugin}"`;
        throw new RealmgateError('plugin', `The entities ${both} both have the type ${layout.number}.`);
      }
      if (!type.layout.equals(layout)) {
        this.#onNewLayout(type, layout);
        type.layout = layout;
      }
      type.declarations.add(declaration);
      return () => type.declarations.delete(declaration);
    });
    return type;
  }
}

/** What each field starts with in an entity that was spawned without it. */
export const emptyValuesOf = ({ name, fields }: EntityLayout): unknown[] =>
  fields.map((field) => {
    try {
      return field.emptyValue();
    } catch (error) {
      throw packetError(`A reload cannot change ${name}, since an empty ${field.name}`, error);
    }
  });
