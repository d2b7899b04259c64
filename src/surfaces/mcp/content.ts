import type { ContentAnnotations, ContentBlock } from '../../core/content.js';
import type { Version } from './versions.js';

/** Annotations as the client's revision knows them. */
export function annotationsFor(
  annotations: ContentAnnotations | undefined,
  version: Version,
): ContentAnnotations | undefined {
  return annotations && version < '2025-06-18' ? { ...annotations, lastModified: undefined } : annotations;
}

/** A block as the client's revision knows it. */
export function blockFor(block: ContentBlock, version: Version): ContentBlock {
  const annotations = annotationsFor(block.annotations, version);
  if (block.type !== 'resource_link' || version >= '2025-11-25') return { ...block, annotations };
  if (version >= '2025-06-18') return { ...block, icons: undefined };
  // This client's revision has no `resource_link`, and would refuse the whole result over one, so the link becomes
  // text.
  const text = [`${block.title ?? block.name}: ${block.uri}`, block.description].filter(Boolean).join('\n');
  return { type: 'text', text, annotations };
}
