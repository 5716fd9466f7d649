import { onTestFinished } from 'vitest';
import { createRealmgate, readConfig } from 'realmgate';

/** The example world on free ports, with its data in this folder. */
export async function startWorld(data) {
  const config = readConfig('examples/realmgate.yaml');
  const channels = config.channels.map((channel) => ({ ...channel, port: 0 }));
  const gate = createRealmgate({ ...config, data, channels, listen: { port: 0 }, log_level: 'silent' });
  onTestFinished(() => gate.stop());
  await gate.start();
  return gate;
}

/** Opens the demo's page, and joins a channel under a name. */
export async function enter(open, gate, name, options) {
  const page = await open(`${gate.url}/demo/`, options);
  await page.fill('#name', name);
  await page.click('#channel-aurora-1');
  await page.locator('#scores li').first().waitFor();
  return page;
}
