#!/usr/bin/env node
import { run } from '../src/dev/cli/program.js';

await run(process.argv);
