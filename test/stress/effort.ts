/** Whether to run the long forms. */
export const long = process.env.GATEHOUSE_STRESS === 'long';

/** The seed of every random choice. */
export const seed = Number(process.env.GATEHOUSE_STRESS_SEED ?? 7);

/** fast-check's settings for a property whose quick form has this many runs. */
export const runs = (quick: number) => ({ seed, numRuns: long ? quick * 20 : quick });

/** A timeout for jest, which a long form needs more of. */
export const patience = long ? 1_800_000 : 120_000;
