export { Entities, type ChannelEntities, type Place, type SpawnOptions, type ViewOptions } from './entities.js';
export { entitiesModule } from './module.js';
