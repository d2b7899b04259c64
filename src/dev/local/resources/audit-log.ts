import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { variables } from '../../../aws/environment.js';
import { isArray, objectOf } from '../../../json/values.js';
import { ServiceError, startEndpoint, type Resource } from './endpoint.js';

const name = 'gatehouse-audit';

/** Stands in for CloudWatch Logs, with the audit trail's log group. Each record becomes a line of `audit.jsonl`. */
export async function startAuditLog(directory?: string): Promise<Resource> {
  const endpoint = await startEndpoint({
    'Logs_20140328.PutLogEvents': ({ logGroupName, logEvents }) => {
      if (logGroupName !== name)
        throw new ServiceError('ResourceNotFoundException', `The local stand-in holds only the log group ${name}.`);
      if (directory === undefined) return {};
      const lines = (isArray(logEvents) ? logEvents : []).map((event) => `${String(objectOf(event).message)}\n`);
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      appendFileSync(join(directory, 'audit.jsonl'), lines.join(''), { mode: 0o600 });
      return {};
    },
  });
  return {
    environment: { [variables.auditLogGroup]: name, AWS_ENDPOINT_URL_CLOUDWATCH_LOGS: endpoint.url },
    close: () => endpoint.close(),
  };
}
