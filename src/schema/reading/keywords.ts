import { nearestWord } from '../spelling.js';

const keywords = `$schema $id $ref $defs $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $vocabulary
  $comment type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern format
  items prefixItems additionalItems unevaluatedItems contains maxContains minContains maxItems minItems uniqueItems
  properties patternProperties additionalProperties unevaluatedProperties propertyNames maxProperties minProperties
  required dependentRequired dependentSchemas dependencies allOf anyOf oneOf not if then else title description default
  deprecated readOnly writeOnly examples contentEncoding contentMediaType contentSchema definitions nullable example xml
  externalDocs discriminator enumNames`.split(/\s+/);

/** Whether a key of a schema is a keyword of a dialect that Gatehouse reads, or is marked as the author's own. */
export function isKnownKeyword(key: string): boolean {
  return key.startsWith('x-') || keywords.includes(key);
}

/** Words that other validators have for a rule. Each would leave that rule unchecked. */
const borrowed = new Map([
  ['min', 'minimum'],
  ['max', 'maximum'],
  ['regex', 'pattern'],
]);

/** The keyword that an unknown key was most likely meant to be. */
export function keywordMeantBy(key: string): string | undefined {
  return isKnownKeyword(key) ? undefined : (borrowed.get(key) ?? nearestWord(key, keywords));
}
