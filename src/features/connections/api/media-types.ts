/** A media type without its parameters, in lower case. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, '').trim().toLowerCase();
}

/** How a body of some media type is written and read. */
export function encodingOf(mediaType: string): 'json' | 'form' | 'multipart' | 'text' | 'binary' {
  const essence = essenceOf(mediaType);
  if (/[/+]json$/.test(essence)) return 'json';
  if (essence === 'application/x-www-form-urlencoded') return 'form';
  if (essence === 'multipart/form-data') return 'multipart';
  const isText = /^text\/|[/+-](xml|yaml|ndjson|jsonl|javascript|graphql|sql|jwt)$/.test(essence);
  return isText || /;\s*charset=(?!binary)/i.test(mediaType) ? 'text' : 'binary';
}
