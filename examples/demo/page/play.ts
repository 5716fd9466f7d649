// Each frame of the game: steer, draw, and claim the flies that are in reach.
import type { Client } from 'realmgate/client';
import type { EntityCopy } from 'realmgate/packets';
import { Catch, Fly, REACH, Scores, Walk, Walker } from '../world.js';
import { readControls } from './controls.js';
import { find, part, scoreLine } from './dom.js';
import type { View } from './view.js';

/** What the Grove's rule in realmgate.yaml asks for. */
const GOAL = 25;
/** A fly that the server did not grant comes back after this, so that it is not claimed again at every frame. */
const RETRY_MS = 300;

function showCaught(caught: number): void {
  if (part('caught').textContent === String(caught)) return;
  part('caught').textContent = String(caught);
  part('goal').textContent = caught < GOAL ? `${GOAL - caught} more open the Grove` : 'The Grove is open to you';
  find('progress', HTMLProgressElement).value = caught / GOAL;
}

function showScores({ best, secondsLeft }: EntityCopy<typeof Scores>): void {
  part('scores').replaceChildren(...best.map(scoreLine));
  part('clock').hidden = secondsLeft === undefined;
  part('clock').textContent = `${secondsLeft ?? 0} s left`;
}

export function startPlay(client: Client, view: View): void {
  const { entities } = client;
  const pressed = readControls(view);
  /** A fly vanishes as the player touches it, without waiting for the server. */
  const claimed = new WeakSet<object>();

  entities.on(Scores, { enter: showScores, change: showScores });
  entities.on(Fly, { leave: (fly, reason) => reason === 'despawned' && !claimed.has(fly) && view.sparkle(fly) });

  requestAnimationFrame(function frame(now) {
    requestAnimationFrame(frame);
    entities.input(Walk, pressed());
    const [own] = entities.mine(Walker);
    const walkers = entities.all(Walker).map((walker) => entities.drawn(walker));
    const me = walkers.find(({ id }) => id === own?.id);
    const flies = [];
    for (const fly of entities.all(Fly).filter((one) => !claimed.has(one))) {
      const drawn = entities.drawn(fly);
      flies.push(drawn);
      if (!me || Math.hypot(drawn.x - me.x, drawn.y - me.y) > REACH) continue;
      claimed.add(fly);
      client.call(Catch, { fly: fly.id }).catch(() => setTimeout(() => claimed.delete(fly), RETRY_MS));
      view.sparkle(drawn);
    }
    view.draw(now, { me, walkers, flies });
    if (own) showCaught(own.caught ?? 0);
  });
}
