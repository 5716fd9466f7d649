import { h, render } from 'preact';
import { App } from './app.js';
import { followLink } from './credential.js';

// A link may also be pasted into a tab that already shows this page.
addEventListener('hashchange', () => void followLink());
void followLink().then(() => render(h(App, null), document.body));
