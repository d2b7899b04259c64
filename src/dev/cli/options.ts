import { InvalidArgumentError, Option } from 'commander';
import { inexactIn, parseJson } from '../../json/parse.js';
import { isObject, type JsonObject } from '../../json/values.js';
import { isSecureUrl } from '../../core/urls.js';

/** A help text's closing examples. */
export function examples(...commands: readonly string[]): string {
  return ['\nExamples:', ...commands.map((command) => `  gatehouse ${command}`)].join('\n');
}

/** Gathers an option that may be repeated. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Refuses an empty argument, which is usually an unset shell variable. */
export function notEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty. Give a value.');
  return text;
}

/** Reads an argument that holds a JSON object. */
export function jsonObject(text: string): JsonObject {
  let value: unknown;
  try {
    value = parseJson(text, 1000);
  } catch {
    // Refused below, like JSON of the wrong shape.
  }
  if (!isObject(value)) throw new InvalidArgumentError(`Give a JSON object, in single quotes: '{"name":"value"}'.`);
  const rounded = inexactIn(value);
  if (rounded) throw new InvalidArgumentError(`The number at ${rounded} has too many digits to be sent exactly.`);
  return value;
}

/** `--entry`. */
export function entryOption(): Option {
  return new Option('--entry <file>', 'the file that exports the handler').default('src/handler.ts');
}

/** `--port`, or else `PORT`. */
export function portOption(): Option {
  const port = (text: string): number => {
    if (text === '') return 3000;
    if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
    throw new InvalidArgumentError('Give a whole number, 65535 at most.');
  };
  return new Option('--port <number>', "the local service's port").env('PORT').default(3000).argParser(port);
}

/** Reads the URL of a service, to which a token will be sent. */
export function serviceUrl(text: string): string {
  if (isSecureUrl(text)) return text;
  throw new InvalidArgumentError('Give the MCP URL, with https:// unless it is on this machine.');
}
