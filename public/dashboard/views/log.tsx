import { route } from '../../admin-api.js';
import { exactlyWhen, whole } from '../format.js';
import { PagedTable } from '../pages.js';
import { Search, Table, Trouble, useSearch } from '../parts.js';
import { place } from '../place.js';
import { POLL_MS, usePolled, type Answer } from '../server.js';

type Line = Answer<'listAudit'>[number];

export function Audit() {
  const [box, sought] = useSearch(place.use().query.get('search') ?? '');
  return (
    <>
      <div class="bar tools">
        <Search label="Who, what or whom" {...box} />
      </div>
      <PagedTable
        label="Audit lines"
        line={route`GET admin/log/audit?search=${sought}`}
        afterOf={({ id }: Line) => id}
        // A search may read every line.
        everyMs={sought ? 'once' : POLL_MS}
        keyOf={({ id }) => id}
        empty={sought ? 'No line matches.' : 'Nothing has been changed yet.'}
        columns={{
          When: ({ at }) => <time title={at}>{exactlyWhen(at)}</time>,
          Who: ({ by }) => by,
          Operation: (line) => (
            <>
              <code>{line.route}</code> {line.failure && <span class="badge bad">failed: {line.failure}</span>}
            </>
          ),
          Input: ({ input }) => <code>{input}</code>,
        }}
      />
    </>
  );
}

export function Errors() {
  const plugin = place.use().query.get('plugin');
  const query = plugin === null ? '' : route`?plugin=${plugin}`;
  const { data, error } = usePolled<Answer<'listErrors'>>(`GET admin/log/errors${query}`);
  return (
    <>
      <div class="bar tools">
        {plugin !== null && (
          <a class="button" href="#errors" aria-label={`Of ${plugin}. Show every plugin`}>
            {plugin} ✕
          </a>
        )}
        <p class="faint">Each running process keeps its last 100 different errors. Older ones are in the log.</p>
      </div>
      <Trouble error={error} />
      <Table
        label="Errors"
        items={data}
        error={error}
        keyOf={(one) => JSON.stringify([one.process, one.plugin, one.message, one.stack])}
        empty="There are none."
        columns={{
          Error: ({ message, stack }) =>
            stack ? (
              <details>
                <summary>{message}</summary>
                <pre>{stack}</pre>
              </details>
            ) : (
              message
            ),
          Plugin: (one) => <a href={route`#errors?plugin=${one.plugin}`}>{one.plugin}</a>,
          Logged: ({ count }) => `${whole(count)} ×`,
          Last: ({ at }) => <time title={at}>{exactlyWhen(at)}</time>,
          Process: ({ process }) => <code class="whole">{process}</code>,
        }}
      />
    </>
  );
}
