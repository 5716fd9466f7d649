import { z } from 'zod';
import { ACCESS_LEVELS, defineOperation, type Access, type Operations } from '../plugins/index.js';
import { applyChange, followRows, META_TABLE, type FollowedRows, type Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';
import { hashOf, randomToken } from './token.js';

const MOST_TOKENS = 1000;

const name = z
  .string()
  .trim()
  .toLowerCase()
  .normalize()
  .regex(/^[\p{L}\d][\p{L}\d._-]{0,63}$/u, 'Expected up to 64 letters, digits, dots, dashes or underscores');

const access = z.enum(ACCESS_LEVELS).describe('`look` only reads. `moderate` also kicks, bans and announces.');
const namedToken = z.object({ name: z.string(), access, created_at: z.string(), created_by: z.string() });
const storedToken = namedToken.extend({ hash: z.string() });

export const tokenOperations = {
  listTokens: defineOperation({
    route: 'GET /admin/auth/tokens',
    commands: { tokens: { yields: true } },
    summary: 'Lists the named tokens',
    access: 'admin',
    input: z.strictObject({}),
    output: z.array(namedToken),
  }),
  createToken: defineOperation({
    route: 'POST /admin/auth/tokens',
    commands: {
      'add-token': { usage: '<name> <access>', help: 'Makes a token that may look, moderate or admin', yields: true },
    },
    summary: 'Makes a token for one person or program. Only this answer shows it',
    input: z.strictObject({ name, access }),
    output: namedToken.extend({ token: z.string() }),
  }),
  revokeToken: defineOperation({
    route: 'DELETE /admin/auth/tokens/:name',
    commands: { 'revoke-token': { usage: '<name>', yields: true } },
    summary: 'Ends a named token',
    input: z.strictObject({ name }),
    output: namedToken,
  }),
};

/** Who has sent an admin request. The admin token and a link's credential have no name. */
export interface Operator {
  name: string | null;
  access: Access;
}

/** Tokens with a name and an access. The store has only their hashes, and checking one makes no query. */
export class NamedTokens {
  readonly #store: Store;
  /** A row that was spoilt by hand lets nobody in. */
  readonly #rows: FollowedRows<z.output<typeof storedToken> | undefined> = {
    prefix: 'admin.token:',
    into: new Map(),
    read: (_, doc) => storedToken.safeParse(doc).data,
  };

  constructor(store: Store) {
    this.#store = store;
  }

  /** Resolves once all of them are here. */
  follow(signal: AbortSignal): Promise<void> {
    return followRows(this.#store, signal, this.#rows);
  }

  holderOf(token: string): Operator | undefined {
    const hash = hashOf(token);
    for (const row of this.#rows.into.values()) if (row?.hash === hash) return { name: row.name, access: row.access };
    return undefined;
  }

  handle(operations: Operations): void {
    const { prefix, into: tokens } = this.#rows;
    operations.handle(tokenOperations.listTokens, () =>
      [...tokens.keys()].sort().flatMap((name) => namedToken.safeParse(tokens.get(name)).data ?? []),
    );
    operations.handle(tokenOperations.createToken, async ({ name, access }, by) => {
      if (tokens.size >= MOST_TOKENS) throw new RealmgateError('limit', `There are ${MOST_TOKENS} tokens already.`);
      const token = randomToken();
      const made = { name, access, created_at: new Date().toISOString(), created_by: by };
      const doc = { ...made, id: prefix + name, hash: hashOf(token) };
      const [isNew] = await this.#store.put(META_TABLE, [{ doc, expect: 'absent' }]);
      if (!isNew) throw new RealmgateError('conflict', `There is a token "${name}" already. Revoke it first.`);
      applyChange({ type: 'put', doc }, this.#rows);
      return { ...made, token };
    });
    operations.handle(tokenOperations.revokeToken, async ({ name }) => {
      const revoked = tokens.get(name);
      await this.#store.remove(META_TABLE, [{ id: prefix + name }]);
      tokens.delete(name);
      if (revoked) return namedToken.parse(revoked);
      throw new RealmgateError('not_found', `There is no token "${name}".`);
    });
  }
}
