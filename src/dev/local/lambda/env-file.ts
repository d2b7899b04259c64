import { readFileSync, statSync } from 'node:fs';
import dotenv from 'dotenv';
import type { Environment } from '../../../aws/environment.js';
import { savedText } from '../../../json/saved-text.js';

/** The variables in a `.env` file. There are none if it is missing, or is a folder such as Python's. */
export function readEnvFile(file: string): Environment {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) return {};
  try {
    return dotenv.parse(savedText(readFileSync(file)));
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${(error as Error).message}`, { cause: error });
  }
}
