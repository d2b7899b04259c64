import { Metric, SearchExpression, type AlarmProps, type IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import { Duration } from 'aws-cdk-lib/core';
import type { Manifest } from '../../src/manifest.js';
import { metrics, type MetricName } from '../../src/core/metrics.js';
import type { Functions } from '../functions/functions.js';
import type { Gateway } from '../gateway/gateway.js';
import type { Storage } from '../storage.js';

/** The period of every graph. */
export const minute = Duration.minutes(1);

/** The period of an alarm, unless it needs failures in several minutes. */
export const period = Duration.minutes(5);

/** Alarms, by their construct ids. `meaning` is an alarm's description. */
export type Rules = Record<
  string,
  Partial<AlarmProps> & Pick<AlarmProps, 'metric' | 'threshold'> & { meaning: string }
>;

type Dimensions<Name extends MetricName> = Readonly<Record<(typeof metrics)[Name][number], string>>;

/** Reads the function's own metrics. The types allow only the dimensions that a metric is emitted with. */
export interface AppMetrics {
  /** The sum of one series. */
  sum<Name extends MetricName>(name: Name, dimensions: Dimensions<Name>, label?: string): Metric;
  /** The highest 20 series that match. It is a search, which counts once against a dashboard's limit on metrics. */
  top<Name extends MetricName>(name: Name, match?: Partial<Dimensions<Name>>, statistic?: string): IMetric;
}

/** Everything that the dashboard and the alarms look at. */
export interface MonitoredService {
  readonly manifest: Manifest;
  readonly gateway: Gateway;
  readonly functions: Functions;
  readonly storage: Storage;
  readonly appMetrics: AppMetrics;
}

/** Whether the worker is there only to deliver webhooks. */
export function queuesOnlyWebhooks({ needs, entries }: Manifest): boolean {
  return needs.events === true && !entries.some(({ task }) => task);
}

function quoted(text: string): string {
  return `"${text.replace(/["\\()]/g, '\\$&')}"`;
}

/** The metrics of one service. */
export function appMetricsOf(namespace: string, service: string): AppMetrics {
  for (const [setting, text] of Object.entries({ metricNamespace: namespace, "The app's name": service })) {
    // CloudWatch takes only ASCII in a dimension, and a single quote would end the text of a SEARCH expression.
    if (!/^[\x20-\x26\x28-\x7e]{1,255}$/.test(text))
      throw new Error(`${setting} "${text}" cannot name CloudWatch metrics. Use printable ASCII without a '.`);
  }
  return {
    sum: (metricName, dimensions, label) =>
      new Metric({
        namespace,
        metricName,
        dimensionsMap: { service, ...dimensions },
        statistic: 'Sum',
        period: minute,
        label,
      }),
    top: (name, match = {}, statistic = 'Sum') => {
      const dimensions: readonly string[] = metrics[name];
      const schema = [quoted(namespace), 'service', ...dimensions].join(',');
      const terms = Object.entries({ MetricName: name, service, ...match }).map(
        ([key, value]) => `${key}=${quoted(value)}`,
      );
      const search = `SEARCH('{${schema}} ${terms.join(' ')}', '${statistic}', ${minute.toSeconds()})`;
      const unmatched = dimensions.filter((dimension) => !(dimension in match));
      return new SearchExpression({
        expression: `SORT(${search}, ${statistic === 'Sum' ? 'SUM' : 'MAX'}, DESC, 20)`,
        label: unmatched.map((dimension) => `\${PROP('Dim.${dimension}')}`).join(' '),
        period: minute,
      });
    },
  };
}

/** A metric of the gateway. With the `httpApi` prop it covers all of that API's routes, not only the app's. */
export function gatewayMetric({ api, stage }: Gateway, name: string, statistic: string, label = name): Metric {
  return (stage ?? api).metric(name, { statistic, label, period: minute });
}
