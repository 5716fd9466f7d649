export {
  Entities,
  type ChannelEntities,
  type Past,
  type Place,
  type SpawnOptions,
  type ViewOptions,
} from './entities.js';
export { entitiesModule, entityLimits } from './module.js';
export { entityOperations } from './operations.js';
