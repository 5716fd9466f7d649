import { Counter, Gauge, Registry } from 'prom-client';
import type { Http, Route } from '../http/index.js';
import type { Operations } from '../plugins/index.js';
import { isCounter, statsOperations, type Reading } from '../stats/index.js';

type MeterSource = { labels: Record<string, string>; meters: Reading[] };

/** A registry for one scrape, so that nothing is global and a channel that has gone leaves no series. */
function registryOf(sources: MeterSource[]): Registry {
  const registry = new Registry();
  const metrics = new Map<string, Counter | Gauge>();
  for (const { labels, meters } of sources) {
    for (const { name, help, label, values } of meters) {
      const options = { name, help, labelNames: [label ?? [], Object.keys(labels)].flat(), registers: [registry] };
      const metric = metrics.get(name) ?? (isCounter(name) ? new Counter(options) : new Gauge(options));
      // A new metric with no labels stands at 0, which would pass for the reading of a meter that failed.
      if (!metrics.has(name)) metric.remove({});
      metrics.set(name, metric);
      for (const [text, value] of values) metric.inc(label === null ? labels : { [label]: text, ...labels }, value);
    }
  }
  return registry;
}

/** The meters in Prometheus's text format: this process's, or those that `?process=` names, with that label. */
export const metricsRoute = (operations: Operations, callerOf: Http['callerOf']): Route => ({
  method: 'GET',
  url: '/metrics',
  async handler({ query, raw }, reply) {
    const { meters, processes } = await operations.run(statsOperations.readMeters, query, callerOf(raw).address);
    const sources = processes?.map(({ process, output }) => ({ labels: { process }, meters: output.meters }));
    const registry = registryOf(sources ?? [{ labels: {}, meters }]);
    return reply
      .header('cache-control', 'no-store')
      .type(registry.contentType)
      .send(await registry.metrics());
  },
});
