import type { Format } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats.js';

/** The formats that a schema may name. */
export const formats: Readonly<Record<string, Format>> = fullFormats;
