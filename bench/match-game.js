// The plugin that Realmgate runs in the matchmaker's benchmarks.
import { Matchmaker } from 'realmgate';

export const MODE = { name: 'battle', room: 'arena', teams: [5, 5] };
export const ROOMS = [{ kind: 'arena', host: 'Host', max_connections: 10, empty_seconds: 0 }];

const game = ({ use }) => ({
  init() {
    use(Matchmaker).add({ ...MODE, rating: () => 1500 + 50 * Math.random() });
  },
});

export default { name: 'bench', modules: [game] };
