import type { Scope } from '../../plugins/index.js';
import type { Components } from '../components.js';
import type { Records } from './records.js';
import { topicOf } from './stored-records.js';

/** Records as one plugin sees them. */
export const recordsFor = (scope: Scope, { records, transactions, cluster }: Components): Records => ({
  read: (type, id) => records.read(type, id),
  page: (type, range) => records.page(type, range),
  update: (type, id, change) => transactions.run([type.ref(id)], change),
  delete: (type, id) => transactions.run([type.delete(id)], () => undefined),
  onChange(type, listener) {
    const guarded = scope.guard(listener);
    return scope.register(() => cluster.subscribe(topicOf(type), (id) => typeof id === 'string' && guarded(id)));
  },
});
