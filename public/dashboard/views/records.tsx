import { route } from '../../admin-api.js';
import { may } from '../credential.js';
import { editData } from '../edit-data.js';
import { ask } from '../form.js';
import { when } from '../format.js';
import { PagedTable } from '../pages.js';
import { Choice, Search, Trouble, useSearch } from '../parts.js';
import { place } from '../place.js';
import { change, usePolled, type Answer } from '../server.js';

type Found = Answer<'listRecords'>[number];

function RecordPanel({ type, id }: { type: string; id: string }) {
  const path = route`admin/stored/records/${type}/${id}`;
  const { data, error } = usePolled<Answer<'getRecord'>>(`GET ${path}`);
  const list = route`#records?type=${type}`;
  const remove = () =>
    ask({
      title: `Delete the ${type} ${id}`,
      text: 'It is deleted for good. Players and records that refer to it stay as they are.',
      verb: 'Delete',
      isFinal: true,
      async submit() {
        await change(`DELETE ${path}`);
        location.hash = list;
        return `Deleted ${id}.`;
      },
    });
  return (
    <section class="details panel stack" aria-label="Record">
      <div class="bar">
        <h2>{id}</h2>
        {data && may('admin') && (
          <>
            <button onClick={() => editData(`the ${type} ${id}`, path, data.data)}>Edit</button>
            <button onClick={remove}>Delete</button>
          </>
        )}
        <a class="button quiet" href={list} aria-label="Close the record">
          ✕
        </a>
      </div>
      <Trouble error={error} />
      <p class="faint">{data && `Version ${data.version} · Saved ${when(data.saved_at)}`}</p>
      <pre>{JSON.stringify(data?.data, null, 2)}</pre>
    </section>
  );
}

export function Records() {
  const { query } = place.use();
  const [box, sought] = useSearch();
  const { data, error } = usePolled<Answer<'listRecordTypes'>>('GET admin/stored/records', 'once');
  const types = data?.map(({ type }) => type) ?? [];
  const [type, id] = [query.get('type') ?? types[0], query.get('id')];
  if (type === undefined)
    return data ? <p class="panel empty faint">No record is stored.</p> : <Trouble error={error} />;
  return (
    <>
      <div class="bar tools">
        <Choice
          label="Type"
          value={type}
          choices={types}
          onChoose={(one) => (location.hash = route`records?type=${one}`)}
        />
        <Search label="Start of an id" {...box} />
      </div>
      {id && <RecordPanel key={`${type}/${id}`} type={type} id={id} />}
      <PagedTable
        key={type}
        label="Records"
        line={route`GET admin/stored/records/${type}?search=${sought}`}
        afterOf={(last: Found) => last.id}
        keyOf={(one) => one.id}
        empty="No record matches."
        columns={{
          Record: (one) => <a href={route`#records?type=${type}&id=${one.id}`}>{one.id}</a>,
          Data: ({ preview }) => <code>{preview}</code>,
          Saved: ({ saved_at }) => saved_at && <time>{when(saved_at)}</time>,
        }}
      />
    </>
  );
}
