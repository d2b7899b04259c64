import { claude } from './claude.js';
import { codex } from './codex.js';
import { copilot } from './copilot.js';
import { gemini } from './gemini.js';
import { opencode } from './opencode.js';
import type { Product } from './product.js';

/** The products, by the name that selects one on the command line. */
export const products: Readonly<Record<string, Product>> = { claude, codex, gemini, opencode, copilot };
