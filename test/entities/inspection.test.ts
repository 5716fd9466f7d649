import { catalogOf, darkriftFrame, inspectFrame } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { EntityFrames, titleOf } from '../../src/inspection/index.ts';
import { goodFrames } from './junk.ts';

const summary = goodFrames[0].with(13, 1);

test('entity frames read the same in any order', () => {
  const frames = new EntityFrames('capture');
  const linked = goodFrames.map((frame) => frames.add(frame));
  const inOrder = linked.map((frame) => frames.inspect(frame));
  expect(inOrder.map(({ status }) => status)).toEqual(Array(5).fill('matched'));
  for (const index of [3, 3, 1, 4, 0, 2]) expect(frames.inspect(linked[index])).toEqual(inOrder[index]);
});

test('a trace is read from a summary up to a gap, and says why not elsewhere', () => {
  const frames = new EntityFrames('trace');
  const add = (frame) => {
    const inspection = frames.inspect(frames.add(frame));
    return inspection.problem?.message ?? titleOf(inspection);
  };
  expect(add(goodFrames[1])).toContain('from before the trace began');
  expect([add(summary), add(goodFrames[1])]).toEqual(['Entities, summary of 3', 'Entities, 3 changed']);
  frames.skip();
  expect(add(goodFrames[3])).toContain('that the trace has skipped');
  expect([add(summary), add(goodFrames[1])]).toEqual(['Entities, summary of 3', 'Entities, 3 changed']);
});

test('a capture that starts too late says so', () => {
  const frames = new EntityFrames('capture');
  const problems = goodFrames.slice(1, 3).map((frame) => frames.inspect(frames.add(frame)).problem.message);
  expect(problems).toEqual([
    expect.stringContaining('only be read from the start of their session'),
    'This frame builds on an earlier entity frame that could not be read.',
  ]);
});

test('a receipt has a name in any catalog', () => {
  const receipt = darkriftFrame({ tag: 255, subject: 6 }, Uint8Array.of(0, 1, 0, 0, 0, 0));
  expect(inspectFrame(catalogOf([]), receipt)).toMatchObject({ packet: { name: 'Receipt' }, fields: [{ value: 256 }] });
});
