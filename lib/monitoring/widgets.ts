import { GraphWidget, LogQueryWidget, TextWidget, type IMetric, type IWidget } from 'aws-cdk-lib/aws-cloudwatch';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';

/** A graph, a third of the dashboard wide. */
export function graph(title: string, unit: string, ...left: IMetric[]): IWidget {
  return new GraphWidget({ title, left, width: 8, height: 6, leftYAxis: { min: 0, label: unit, showUnits: false } });
}

/** A table of the answers to a Logs Insights query. */
export function logTable(title: string, { logGroupName }: ILogGroup, ...queryLines: string[]): IWidget {
  return new LogQueryWidget({ title, logGroupNames: [logGroupName], queryLines, width: 24, height: 6 });
}

/** Widgets under a heading. */
export function section(title: string, ...widgets: IWidget[]): IWidget[] {
  return [new TextWidget({ markdown: `## ${title}`, width: 24, height: 1 }), ...widgets];
}
