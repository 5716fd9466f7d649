// `realmgate packets site` replaces this file with one that sets `globalThis.realmgateSite`.
