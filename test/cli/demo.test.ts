import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { findEvidence } from '../../src/cli/demo/evidence.js';
import { run } from './run.js';

describe('historian demo', () => {
  it('tells what happened, and leaves nothing behind', async () => {
    const { code, stdout, stderr, home } = await run('demo');
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(
      /chunk 1\.\.3 admitted whole[^]*validating → refreshingWithLift[^]*word for word[^]*Extractive summary/,
    );
    expect(readdirSync(home)).toEqual([]);
  });

  it('prints its evidence as one object, and claims nothing without it', async () => {
    const demo = JSON.parse((await run('demo', '--json')).stdout);
    expect(demo).toMatchObject({ stalls: 0, degraded: 0, brokenPairs: 0, summary: { model: 'extractive' } });
    const eventsOf = (story) => Object.values(story).flat();
    const [whole, refreshed] = [eventsOf(demo.admittedWhole), eventsOf(demo.refreshedWithLift)];
    expect(findEvidence([...whole, ...refreshed]).refreshedWithLift.fired.liftLivePromptFloor).toBe(true);
    expect(() => findEvidence(whole)).toThrow('did not see a stale snapshot');
    expect(() => findEvidence(refreshed)).toThrow('did not see an oversized exchange');
  });
});
