import { isAlias, isMap, isScalar, isSeq, parseDocument, visit, type Document, type YAMLMap } from 'yaml';
import { savedText } from '../../../json/saved-text.js';
import { throughJson, tryParse } from '../../../json/values.js';

/** A copy of a value, or a list of values, in which a number or a boolean is the text that was written. */
function asWritten(document: Document, given: unknown): unknown {
  const node = isAlias(given) ? given.resolve(document) : given;
  if (isSeq(node)) return document.createNode(node.items.map((item) => asWritten(document, item)));
  const isMisread = isScalar(node) && node.value !== null && typeof node.value !== 'string';
  return isMisread ? document.createNode(node.source) : given;
}

function isOfText(schema: unknown): boolean {
  if (!isMap(schema)) return false;
  const type = schema.get('type');
  const types = (isSeq(type) ? type.toJSON() : [type]).filter((one) => one != null && one !== 'null');
  return /^string$/i.test(types.join()) || (types.join() === 'array' && isOfText(schema.get('items')));
}

const valueKeywords = ['enum', 'const', 'default', 'example', 'examples'];

/** The schemas that say more of the same value, as one for each choice does. */
function branchesOf(schema: YAMLMap): YAMLMap[] {
  const lists = ['allOf', 'anyOf', 'oneOf'].map((keyword) => schema.get(keyword));
  return lists.flatMap((list) => (isSeq(list) ? list.items.filter(isMap) : []));
}

/** The keys of a map whose values are text, though YAML would read `01` or `1.10` there as a number. */
function keysOfText(map: YAMLMap): string[] {
  const ofSchema = isOfText(map) ? valueKeywords : [];
  return [...ofSchema, ...(map.has('in') ? ['name'] : []), ...(map.has('responses') ? ['operationId', 'tags'] : [])];
}

function parseYaml(text: string): unknown {
  // YAML 1.2, section 5.4: a CR alone ends a line too. The library reads it as text.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { merge: true, uniqueKeys: false, logLevel: 'error' });
  if (document.errors[0]) throw document.errors[0];
  function keep(map: unknown, keys: readonly string[]): void {
    for (const pair of isMap(map) ? map.items : [])
      if (keys.includes(String(pair.key))) pair.value = asWritten(document, pair.value);
  }
  visit(document, {
    Map(_key, map) {
      keep(map, keysOfText(map));
      if (isOfText(map)) for (const branch of branchesOf(map)) keep(branch, valueKeywords);
      const variables = map.has('url') ? map.get('variables') : undefined;
      for (const { value } of isMap(variables) ? variables.items : []) keep(value, ['default']);
      for (const pair of map.items)
        if (isScalar(pair.key) && typeof pair.key.value === 'number') pair.key = asWritten(document, pair.key);
    },
  });
  // The default refuses an anchor that is used 100 times, as a shared answer often is. `throughJson` refuses an alias
  // that contains itself.
  return throughJson(document.toJS({ maxAliasCount: 100_000 }));
}

/** The value in a JSON or YAML file. Throws the cause, as one line, if it has none. */
export function parseFile(bytes: Buffer): unknown {
  const text = savedText(bytes);
  try {
    return tryParse(text) ?? parseYaml(text);
  } catch (error) {
    throw new Error(`it does not parse as JSON or YAML: ${(error as Error).message.split('\n')[0]}`, { cause: error });
  }
}
