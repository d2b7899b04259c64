import { objectOf } from '../json/values.js';

/** An argument that clients repeat in a header, as its schema's `x-mcp-header` asks. */
export interface HeaderParameter {
  /** In lower case, with its `mcp-param-` prefix. */
  readonly header: string;
  readonly path: readonly string[];
}

/** The header parameters of an input schema. Only a chain of `properties` can reach one. */
export function headerParametersOf(schema: unknown, path: readonly string[] = []): HeaderParameter[] {
  return Object.entries(objectOf(objectOf(schema).properties)).flatMap(([name, property]) => {
    const header = objectOf(property)['x-mcp-header'];
    return typeof header === 'string'
      ? [{ header: `mcp-param-${header.toLowerCase()}`, path: [...path, name] }]
      : headerParametersOf(property, [...path, name]);
  });
}
