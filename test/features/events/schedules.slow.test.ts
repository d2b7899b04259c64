// GATEHOUSE_SCHEDULES=10000 plays more of them, and prints what happened in all.
import { jest } from '@jest/globals';
import { stopClock } from '../../support/clock.js';
import { playSchedule } from './schedule.js';

const count = Number(process.env.GATEHOUSE_SCHEDULES ?? 300);

beforeAll(stopClock);
afterAll(() => void jest.useRealTimers());

test(
  `in ${count} schedules, each acknowledged event reaches those entitled to it or is a gap to them, and no other`,
  async () => {
    const total = { acknowledged: 0, delivered: 0, gaps: 0, kills: 0 };
    for (let seed = 1; seed <= count; seed++) {
      const { faults, tally } = await playSchedule(seed);
      expect(faults).toEqual([]);
      for (const name of Object.keys(total) as (keyof typeof total)[]) total[name] += tally[name];
      jest.clearAllTimers();
    }
    // Schedules in which little happened would prove little.
    for (const sum of Object.values(total)) expect(sum).toBeGreaterThan(count / 2);
    if (process.env.GATEHOUSE_SCHEDULES) console.log(total);
  },
  count * 2000,
);
