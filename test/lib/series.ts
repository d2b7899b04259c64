import type { read } from './template.js';

/** One metric that a graph or an alarm reads. A search leaves some dimensions' values open. */
export interface Series {
  readonly namespace: string;
  readonly name: string;
  readonly dimensions: Record<string, string | undefined>;
}

function searched(expression: string): Series[] {
  const [, namespace, names, terms] = /SEARCH\('\{"([^"]+)",([^}]+)\} ([^']+)'/.exec(expression) ?? [];
  if (!namespace) {
    expect(expression).not.toMatch(/SEARCH|SELECT/);
    return [];
  }
  const pairs = [...terms!.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value]) => [key, value]);
  const { MetricName, ...values } = Object.fromEntries(pairs);
  const open = Object.fromEntries(names!.split(',').map((name) => [name, undefined]));
  return [{ namespace, name: MetricName, dimensions: { ...open, ...values } }];
}

function graphed(line: any[]): Series[] {
  if (typeof line[0] === 'object') return searched(line[0].expression);
  const [namespace, name, ...rest] = line.filter((part) => typeof part === 'string');
  const pairs = rest.flatMap((key, index) => (index % 2 ? [] : [[key, rest[index + 1]]]));
  return [{ namespace, name, dimensions: Object.fromEntries(pairs) } as Series];
}

function alarmed(alarm: any): Series[] {
  const read = alarm.Metrics?.flatMap(({ MetricStat }: any) => MetricStat?.Metric ?? []) ?? [alarm];
  return read.map(({ Namespace, MetricName, Dimensions }: any) => ({
    namespace: Namespace,
    name: MetricName,
    dimensions: Object.fromEntries(Dimensions.map(({ Name, Value }: any) => [Name, Value])),
  }));
}

/** Everything that a template's dashboard and alarms read. */
export function seriesOf(template: ReturnType<typeof read>): Series[] {
  const lines = template.widgets().flatMap(({ properties }) => properties.metrics ?? []);
  return [...lines.flatMap(graphed), ...template.all('CloudWatch::Alarm').flatMap(alarmed)];
}
